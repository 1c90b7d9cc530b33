/* The Workshop's files. They are the same for everyone, so they need no sign-in. */
#include "base/embed.h"
#include "cosd/body_end.h"
#include "cosd/routes.h"

EMBED(workshop_page, "build/gen/workshop/index.html");
EMBED(workshop_nested, "build/gen/workshop/nested.html");
EMBED(workshop_script, "build/gen/workshop/workshop.js");
EMBED(workshop_style, "build/gen/workshop/workshop.css");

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

void serve_script(struct request *request)
{
    serve_file(request, "text/javascript; charset=utf-8", workshop_script,
               EMBEDDED_SIZE(workshop_script));
}

void serve_style(struct request *request)
{
    serve_file(request, "text/css; charset=utf-8", workshop_style, EMBEDDED_SIZE(workshop_style));
}
