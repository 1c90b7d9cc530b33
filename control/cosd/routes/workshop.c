/* The Workshop's files. They are the same for everyone, so they need no sign-in. */
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/embed.h"
#include "cosd/channels/body_end.h"
#include "cosd/routes/routes.h"
#include "data/id.h"

EMBED(workshop_page, "build/gen/workshop/index.html");
EMBED(workshop_nested, "build/gen/workshop/nested.html");

#define EMBED_ASSET(name, file)                                                                    \
    EMBED(name, "build/gen/workshop/" file);                                                       \
    EMBED(name##_gzip, "build/gen/workshop/" file ".gz")

EMBED_ASSET(workshop_script, "workshop.js");
EMBED_ASSET(workshop_gadget, "workshop-gadget.js");
EMBED_ASSET(workshop_editor, "workshop-editor.js");
EMBED_ASSET(workshop_markdown, "workshop-markdown.js");
EMBED_ASSET(workshop_style, "workshop.css");

#define SCRIPT "text/javascript; charset=utf-8"
#define FORMS(name)                                                                                \
    { name, name##_end, "" },                                                                      \
    {                                                                                              \
        name##_gzip, name##_gzip_end, ""                                                           \
    }

static struct asset {
    const char *path, *type;
    struct form {
        const char *start, *end;
        char etag[HASH_SIZE + 2]; /* made on first use */
    } plain, gzip;
} assets[] = {
    { "/assets/workshop.js", SCRIPT, FORMS(workshop_script) },
    { "/assets/workshop-gadget.js", SCRIPT, FORMS(workshop_gadget) },
    { "/assets/workshop-editor.js", SCRIPT, FORMS(workshop_editor) },
    { "/assets/workshop-markdown.js", SCRIPT, FORMS(workshop_markdown) },
    { "/assets/workshop.css", "text/css; charset=utf-8", FORMS(workshop_style) },
};

static void serve_file(struct request *request, const char *type, const char *text, size_t size)
{
    request_set(request, "header:content-type", span_of(type));
    request_join(request, body_end_new((struct span){ text, size }, NULL), SIZE_MAX);
}

void serve_index(struct request *request)
{
    request_set(request, "page", SPAN("workshop"));
    serve_file(request, "text/html; charset=utf-8", workshop_page, EMBEDDED_SIZE(workshop_page));
}

void serve_nested_index(struct request *request)
{
    request_set(request, "page", SPAN("workshop"));
    serve_file(request, "text/html; charset=utf-8", workshop_nested,
               EMBEDDED_SIZE(workshop_nested));
}

/* Whether Accept-Encoding names gzip, with no weight or one above zero. */
static bool takes_gzip(const struct request *request)
{
    char *list = span_dup(request_field(request, "header:accept-encoding"));
    bool takes = false;
    for (char *rest = list, *coding; (coding = strsep(&rest, ","));) {
        coding += strspn(coding, " \t");
        const char *weight = strchr(coding, '=');
        if (strcspn(coding, " \t;") == strlen("gzip") &&
            !strncasecmp(coding, "gzip", strlen("gzip")))
            takes = !weight || strtod(weight + 1, NULL) > 0;
    }
    free(list);
    return takes;
}

/* The names are fixed, since the module's policies hold them, so a browser asks on each use. */
static void serve_form(struct request *request, const char *type, struct form *form)
{
    struct span body = { form->start, (size_t)(form->end - form->start) };
    if (!form->etag[0]) {
        char hash[HASH_SIZE];
        id_hash(hash, body);
        snprintf(form->etag, sizeof form->etag, "\"%s\"", hash);
    }
    request_set(request, "header:etag", span_of(form->etag));
    request_set(request, "header:cache-control", SPAN("no-cache"));
    request_set(request, "header:vary", SPAN("Accept-Encoding"));
    /* nginx would find this too, but only once the body was on the link. */
    if (span_is(request_field(request, "header:if-none-match"), form->etag))
        request_finish(request, 304);
    else
        serve_file(request, type, body.data, body.len);
}

void serve_asset(struct request *request)
{
    for (struct asset *asset = assets; asset < assets + COUNT_OF(assets); asset++) {
        if (!span_is(request_field(request, "path"), asset->path))
            continue;
        bool gzip = takes_gzip(request);
        if (gzip)
            request_set(request, "header:content-encoding", SPAN("gzip"));
        serve_form(request, asset->type, gzip ? &asset->gzip : &asset->plain);
        return;
    }
    request_refuse(request, 404, "There is no such page.");
}
