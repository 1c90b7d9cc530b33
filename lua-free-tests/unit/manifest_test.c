/*
 * Manifests, and the requests that they let a scope make. JSON is written here with single quotes.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "kernel/manifests/manifest.h"
#include "kernel/manifests/registry.h"
#include "kernel/manifests/scope.h"
#include "kernel/manifests/template.h"
#include "rpc/json.h"

#define API "https://api.test"
#define ISSUE API "/repos/me/a%20b/issues"
#define MODULE(members) "/*! gatekeeper {'api':1,'title':'T'," members "} */"
#define RESOURCE(members) MODULE("'signIn':'none','resources':[{'kind':'k'," members "}]")
#define READ(members) RESOURCE("'url':'x://{a}','reads':[{" members "}]")

static const char forge[] =
    MODULE("'signIn':'required','token':{'header':'X-Key'},"
           "'service':{'site':'https://site.test','api':'" API "'},"
           "'accountReads':[{'method':'GET','url':'{api}/user/repos'}],"
           "'resources':[{'kind':'repo','url':'{site}/{owner}/{repo}','reads':["
           "  {'method':'GET','url':'{api}/repos/{owner}/{repo}/issues/{...}'},"
           "  {'method':'GET','url':'{api}/search','query':{'q':'repo:{owner}/{repo} {...}'}},"
           "  {'method':'POST','url':'{api}/graphql','graphql':['query { me }']},"
           "  {'method':'POST','url':'{api}/graphql','graphql':['R'],'variables':{'r':'{repo}'}},"
           "  {'method':'POST','url':'{api}/rpc','jsonrpc':['list','tools/call']}],'writes':["
           "  {'method':'POST','url':'{api}/rpc','jsonrpc':['tools/call']},"
           "  {'method':'POST','url':'{api}/repos/{owner}/{repo}/issues/{:digits}/comments'},"
           "  {'method':'POST','url':'{api}/docs/{owner}:update'}]},"
           "{'kind':'any','url':'{prefix}','reads':[{'method':'GET','url':'{prefix}/{...}'}],"
           "  'writes':[{'method':'*','url':'{prefix}/{...}'}]}]");

static struct scope repo[1], account[1];
static struct fault fault;

/* Lasts until the next call. */
static const char *quoted(const char *text)
{
    static char *copy;
    free(copy);
    copy = xstrdup(text);
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    return copy;
}

static json_t *parse(const char *text)
{
    json_t *value = json_loads(quoted(text), JSON_ALLOW_NUL, NULL);
    assert_non_null(value);
    return value;
}

static int set_up(void **state)
{
    static struct service service = { .site = "https://site.test", .api = API };
    static struct resource resource = { .kind = "repo", .url = "u" };
    service.record.type = &service_type;
    resource.params = parse("{'owner':'me','repo':'a b'}");
    *account = (struct scope){ "forge", .service = &service };
    *repo = (struct scope){ "forge", .service = &service, .resource = &resource };
    return !gatekeeper_add(SPAN("forge"), span_of(xstrdup(quoted(forge))), &fault);
}

/* `headers` and `body` may be NULL. */
static bool allows(const struct scope *scope, enum access_kind access, const char *method,
                   const char *url, const char *headers, const char *body)
{
    json_t *request = json_pack("{ssssso*}", "method", method, "url", url, "headers",
                                headers ? parse(headers) : NULL);
    if (body)
        json_object_set_new(request, "body", value_bytes(span_of(quoted(body))));
    json_t *checked = scope_check(scope, access, request, &fault);
    bool allowed = checked != NULL;
    json_decref(request);
    json_decref(checked);
    return allowed;
}

static bool gets(const struct scope *scope, const char *url)
{
    return allows(scope, ACCESS_READ, "GET", url, NULL, NULL);
}

static bool posts(enum access_kind access, const char *url)
{
    return allows(repo, access, "POST", url, NULL, NULL);
}

static void a_scope_has_only_its_resource(void **state)
{
    assert_true(gets(repo, ISSUE));
    assert_true(gets(repo, "HTTPS://API.test:443/repos/%6de/a b/issues/1/x?page=2"));
    assert_true(allows(repo, ACCESS_READ, "head", ISSUE, NULL, NULL));
    assert_false(gets(repo, ISSUE "x"));
    assert_false(gets(repo, ISSUE "?_method=DELETE"));
    assert_false(gets(repo, ISSUE "/../../../you/b/issues"));
    assert_false(gets(repo, API "/repos/me/a%20bc/issues"));
    assert_false(gets(repo, API ".other.test/repos/me/a%20b/issues"));
    assert_false(gets(repo, API ":8443/repos/me/a%20b/issues"));
    assert_false(gets(repo, "http://api.test/repos/me/a%20b/issues"));
    assert_false(gets(repo, "store:/key"));
    assert_false(gets(repo, API "/user/repos"));
    assert_true(gets(account, API "/user/repos"));
    assert_false(gets(account, API "/user/repos/1"));
    assert_false(gets(account, ISSUE));
    assert_false(allows(account, ACCESS_WRITE, "GET", API "/user/repos", NULL, NULL));
}

static void a_write_is_not_a_read(void **state)
{
    assert_true(posts(ACCESS_WRITE, ISSUE "/7/comments"));
    assert_false(posts(ACCESS_READ, ISSUE "/7/comments"));
    assert_false(posts(ACCESS_WRITE, ISSUE "/x/comments"));
    assert_false(posts(ACCESS_WRITE, ISSUE "//comments"));
    assert_true(posts(ACCESS_WRITE, API "/docs/me:update"));
    assert_false(posts(ACCESS_WRITE, API "/docs/you:update"));
    assert_false(posts(ACCESS_WRITE, API "/docs/me:delete"));
    assert_false(allows(repo, ACCESS_READ, "GET", ISSUE, NULL, "body"));
}

static void a_plan_has_holes_only_where_any_segment_fits(void **state)
{
    assert_true(posts(ACCESS_PLAN, ISSUE "/{}/comments"));
    assert_false(posts(ACCESS_WRITE, ISSUE "/{}/comments"));
    assert_false(posts(ACCESS_PLAN, ISSUE "/7/{}"));
    assert_false(posts(ACCESS_PLAN, API "/repos/{}/a%20b/issues/7/comments"));

    static const char *const others[] = { "/a//b?x",    "/a/1/2/b?x", "/a/1%2F2/b?x", "/a/1/b",
                                          "/a/1/b?x&y", "/a/1/bc?x",  "/a/1?/b?x",    "/a" };
    assert_true(scope_url_is_planned(API "/a/{}/b?x", API "/a/12/b?x"));
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        char *url = xasprintf(API "%s", others[i]);
        assert_false(scope_url_is_planned(API "/a/{}/b?x", url));
        free(url);
    }
    assert_false(scope_url_is_planned(API "/a?x=/{}", API "/a?x=/1"));
    assert_false(scope_url_is_planned("store:/{}", "store:/key"));
}

static void a_prefix_ends_on_a_segment(void **state)
{
    json_t *params = json_object();
    struct resource resource = { .kind = "any", .params = params };
    const struct scope *scope = &(struct scope){ "forge", .resource = &resource };
    json_object_set_new(params, "prefix", json_string(API "/v1"));
    assert_true(gets(scope, API "/v1") && gets(scope, API "/v1/") && gets(scope, API "/v1/a/b?c"));
    assert_false(gets(scope, API "/v10") || gets(scope, API "/v1%2Fa") || gets(scope, API "/"));
    assert_true(allows(scope, ACCESS_WRITE, "PROPPATCH", API "/v1/a", NULL, NULL));
    assert_false(allows(scope, ACCESS_WRITE, "TRACE", API "/v1/a", NULL, NULL));
    assert_false(allows(scope, ACCESS_WRITE, "GET /x", API "/v1/a", NULL, NULL));
    json_object_set_new(params, "prefix", json_string(API "/v1/"));
    assert_true(gets(scope, API "/v1/") && gets(scope, API "/v1/a"));
    assert_false(gets(scope, API "/v1"));
    json_decref(params);
}

static void a_declared_query_is_there_once(void **state)
{
    assert_true(gets(repo, API "/search?page=1&q=repo%3Ame/a+b+bug"));
    assert_false(gets(repo, API "/search"));
    assert_false(gets(repo, API "/search?q=repo:me/a+bc+bug"));
    assert_false(gets(repo, API "/search?%71=x&q=repo:me/a+b+bug"));
    assert_false(gets(repo, API "/search?q=repo:me/a+b+bug&x=1;q=y"));
}

static bool calls(const char *url, const char *body)
{
    return allows(repo, ACCESS_READ, "POST", url, "{'Content-Type':'application/json'}", body);
}

static void only_declared_calls_are_reads(void **state)
{
    assert_true(calls(API "/graphql", "{'query':'query { me }','variables':{'a':1}}"));
    assert_false(calls(API "/graphql", "{'query':'query { me } mutation { x }'}"));
    assert_false(calls(API "/graphql", "{'query':'mutation { x }','query':'query { me }'}"));
    assert_false(calls(API "/graphql", "{'query':'query { me }','Query':'mutation { x }'}"));
    assert_false(calls(API "/graphql", "[{'query':'query { me }'}]"));
    assert_false(calls(API "/graphql", NULL));
    assert_false(calls(API "/graphql?query=mutation", "{'query':'query { me }'}"));
    assert_false(allows(repo, ACCESS_READ, "POST", API "/graphql",
                        "{'content-type':'application/x-www-form-urlencoded'}",
                        "{'query':'query { me }','operationName':'&query=mutation'}"));
    assert_true(calls(API "/rpc", "{'jsonrpc':'2.0','id':1,'method':'list','params':{}}"));
    assert_false(calls(API "/rpc", "{'jsonrpc':'2.0','id':1,'method':'drop'}"));
}

static void a_declared_variable_has_the_resources_value(void **state)
{
    assert_true(calls(API "/graphql", "{'query':'R','variables':{'r':'a b','s':1}}"));
    assert_false(calls(API "/graphql", "{'query':'R','variables':{'r':'a bc'}}"));
    assert_false(calls(API "/graphql", "{'query':'R','variables':{'r':['a b']}}"));
    assert_false(calls(API "/graphql", "{'query':'R'}"));
}

static bool calls_tool(enum access_kind access, const char *params)
{
    struct resource resource = *repo->resource;
    resource.tools = parse("{'look':'read','send':'action'}");
    const struct scope *scope =
        &(struct scope){ "forge", .service = repo->service, .resource = &resource };
    char *body = xasprintf("{'method':'tools/call','params':%s}", params);
    bool allowed =
        allows(scope, access, "POST", API "/rpc", "{'content-type':'application/json'}", body);
    free(body);
    json_decref(resource.tools);
    return allowed;
}

static void only_chosen_tools_are_called(void **state)
{
    for (enum access_kind access = ACCESS_READ; access <= ACCESS_PLAN; access++) {
        assert_true(calls_tool(access, "{'name':'look','arguments':{'a':1}}"));
        assert_true(calls_tool(access, "{'name':'send'}") == (access != ACCESS_READ));
        assert_false(calls_tool(access, "{'name':'drop'}"));
        assert_false(calls_tool(access, "{'name':'look','Name':'drop'}"));
        assert_false(calls_tool(access, "{'name':'drop','name':'look'}"));
        assert_false(calls_tool(access, "['look']"));
    }
}

static void some_headers_are_not_the_gatekeepers(void **state)
{
    static const char *const refused[] = {
        "{'Host':'b'}",
        "{'AUTHORIZATION':'b'}",
        "{'x-key':'b'}",
        "{'Cookie':'b'}",
        "{'Transfer-Encoding':'b'}",
        "{'Content-Length':'1'}",
        "{'X-Original-URL':'/'}",
        "{'X_Forwarded_Host':'b'}",
        "{'X-HTTP-Method-Override':'PUT'}",
        "{'a':'b\\r\\nhost: c'}",
        "{'a':'b\\u0000'}",
        "{'host ':'b'}",
        "{'':'b'}",
        "{'a':'1','A':'2'}",
        "{'a':1}",
    };
    assert_true(allows(repo, ACCESS_READ, "GET", ISSUE, "{'Accept':'a/b','x-empty':''}", NULL));
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (allows(repo, ACCESS_READ, "GET", ISSUE, refused[i], NULL))
            fail_msg("%s was allowed", refused[i]);
}

static void a_pasted_url_binds_names(void **state)
{
    static const char *const cases[][3] = {
        { "{site}/{o}/{r}", "https://s.test/me/a%20b.git/",
          "{'url':'https://s.test/me/a%20b','params':{'o':'me','r':'a b'}}" },
        { "{site}/pull/{n:digits}/{...}", "https://s.test/pull/7/files",
          "{'url':'https://s.test/pull/7','params':{'n':'7'}}" },
        { "kv://{name}", "kv://a.git", "{'url':'kv://a.git','params':{'name':'a.git'}}" },
        { "{site}/pull/{n:digits}", "https://s.test/pull/new" },
        { "{site}/{o}/{r}", "https://s.test/me/a/b" },
        { "{site}/{o}/{r}", "https://s.test/me/a%2Fb" },
        { "{site}/{o}/{r}", "https://s.test/me/%FF" },
        { "{site}/{o}", "https://s.test.other/me" },
        { "{prefix}", "kv://a" },
    };
    json_t *service = parse("{'site':'https://s.test'}");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *bound = template_bind(cases[i][0], service, span_of(cases[i][1]));
        json_t *wanted = cases[i][2] ? parse(cases[i][2]) : NULL;
        if (bound != wanted && !json_equal(bound, wanted))
            fail_msg("%s is misread", cases[i][1]);
        json_decref(bound);
        json_decref(wanted);
    }
    json_decref(service);
}

static void a_bad_manifest_names_its_fault(void **state)
{
    static const char *const cases[][2] = {
        { "export class Gatekeeper {}", "exactly once" },
        { RESOURCE("'url':'x://{a}'") RESOURCE("'url':'x://{a}'"), "exactly once" },
        { "/*! gatekeeper {\n, */", "line 2" },
        { "/*! gatekeeper {'api':2} */", "only version" },
        { MODULE("'signIn':'none','resources':[],'ambient':true"), "ambient" },
        { MODULE("'signIn':'none','resources':[]"), "no resources" },
        { MODULE("'signIn':'yes','resources':[]"), "signIn" },
        { MODULE("'signIn':'required','resources':[]"), "needs a token" },
        { MODULE("'signIn':'required','token':{'header':'a: b'},'resources':[]"), "token header" },
        { RESOURCE("'url':'{site}/{a}'"), "no value" },
        { RESOURCE("'url':'x://{a}/{a}'"), "twice" },
        { RESOURCE("'url':'x://{api}'"), "malformed" },
        { RESOURCE("'url':'x://{a}','aliases':['y://{b}']"), "other names" },
        { READ("'method':'GET','url':'https://a.test/','variables':{}"), "no graphql" },
        { READ("'method':'*','url':'https://a.test/'"), "method" },
        { READ("'method':'GET','url':'https://{a}/'"), "its host" },
        { READ("'method':'GET','url':'https://a.test/{b}'"), "does not bind" },
        { READ("'method':'GET','url':'https://a.test/{...}/b'"), "malformed" },
        { READ("'method':'GET','url':'https://a.test/b?c'"), "malformed" },
        { READ("'method':'GET','url':'{prefix}'"), "no value" },
        { READ("'method':'GET','url':'file://a'"), "must start" },
        { READ("'method':'GET','url':''"), "must start" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(manifest_read(span_of(quoted(cases[i][0])), &fault));
        if (!strstr(fault.message, cases[i][1]))
            fail_msg("%s gave: %s", cases[i][0], fault.message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scope_has_only_its_resource),
        cmocka_unit_test(a_write_is_not_a_read),
        cmocka_unit_test(a_plan_has_holes_only_where_any_segment_fits),
        cmocka_unit_test(a_prefix_ends_on_a_segment),
        cmocka_unit_test(a_declared_query_is_there_once),
        cmocka_unit_test(only_declared_calls_are_reads),
        cmocka_unit_test(a_declared_variable_has_the_resources_value),
        cmocka_unit_test(only_chosen_tools_are_called),
        cmocka_unit_test(some_headers_are_not_the_gatekeepers),
        cmocka_unit_test(a_pasted_url_binds_names),
        cmocka_unit_test(a_bad_manifest_names_its_fault),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
