# cos_pass in a server that has a company's other locations, headers and filters.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use MIME::Base64;
use Test::More;

use Cos::Daemon;
use Cos::Nginx;
use Cos::Pages;
use Cos::Util;

my $cosd = Cos::Daemon->new->start;
my $pass = "cos_pass $cosd->{address};";
my %alice = $cosd->bearer('alice');

my $exported = '<head></head><!--# echo var="remote_addr" -->';
my $id = $cosd->ctl('--as', 'alice', push => site('client.js' => '', 'server.js' => <<"END"));
import { DurableObject, WorkerEntrypoint } from "cloudflare:workers";
export class Gadget extends DurableObject { echo(value) { return value; } }
export class ExportHandler extends WorkerEntrypoint {
  getExportFormats() {
    return [{ id: "a.html", label: "A", mode: "server", contentType: "text/html", fileExtension: ".html" }];
  }
  export() { return new Response('$exported').body; }
}
END

my $www = site(
    users => "ann:{PLAIN}secret\n", 'error.html' => 'theirs', 'assets/site.js' => 'theirs',
    'cos/site.js' => 'theirs', '.well-known/jwks.json' => 'theirs', 'g/export/a.html' => 'theirs',
    'assets/shell.js' => 'theirs', 'cos/assets/shell.css' => 'theirs'
);
my %ann = (Authorization => 'Basic ' . encode_base64('ann:secret', ''));
my $password = "auth_basic cos; auth_basic_user_file $www/users;";
my $upstream = "proxy_pass http://unix:$www/origin.sock;";

my $cos = "location /cos/ { $pass }";
my $files = '~* (\.(js|css|svg|json|html)$|/\.well-known/)';
my $cached = "location $files { expires 7d; }";

my %takers = (
    expires => $cached,
    proxied => "location $files { $upstream }",
    tried => "location $files { try_files \$uri /error.html; }",
    aliased => 'location ~ (\.(js|css|json|html)$|/\.well-known/) { alias /nowhere/$1; }',
    rewritten => "location $files { rewrite ^ /static\$uri break; $upstream }",
    conditional => "location $files { if (\$request_method = GET) { expires 7d; } }",
);

# The regular expression's location, then the mount's, and what passes both.
my %guards = (
    'deny-there' => [ 'deny all;', '', 403 ],
    'deny-here' => [ '', 'deny all;', 403 ],
    'return-there' => [ 'return 410;', '', 410 ],
    'return-here' => [ '', 'return 410;', 410 ],
    'internal-there' => [ 'internal;', '', 404 ],
    'internal-here' => [ '', 'internal;', 404 ],
    'password-there' => [ $password, '', 401, \%ann ],
    'password-here' => [ 'satisfy any; allow all;', $password, 401, \%ann ],
    'asked-there' => [ 'auth_request /no;', 'auth_request /yes;', 403 ],
    'asked-here' => [ 'auth_request /yes;', 'auth_request /no;', 403 ],
    'moved' => [ 'rewrite ^ /nothing last;', '', 404 ],
);

my %added = (
    'Content-Security-Policy' => "default-src 'self'", 'X-Frame-Options' => 'DENY',
    'Content-Security-Policy-Report-Only' => "default-src 'none'; report-uri /csp",
    'Cross-Origin-Opener-Policy' => 'same-origin', 'Cross-Origin-Embedder-Policy' => 'require-corp',
    'Cross-Origin-Resource-Policy' => 'cross-origin', 'Referrer-Policy' => 'unsafe-url',
    'permissions-policy' => 'camera=*', 'X-Content-Type-Options' => 'nosniff',
    'Access-Control-Allow-Origin' => '*', 'Cache-Control' => 'public', 'Link' => '</a>; rel=preload',
    'Content-Type' => 'text/plain', 'ETag' => 'theirs'
);
my %harmless = ('strict-transport-security' => 'max-age=63072000', 'x-robots-tag' => 'noindex');
my %headers = (%added, %harmless);

my %servers = (
    plain => $cos,
    (map { ($_ => "$cos $takers{$_}") } keys %takers),
    nested => "location /cos/ { $pass $cached }",
    confined => "cos_frame on; $cos $cached",
    root => "location / { $pass } $cached location ~ \\.php\$ { $upstream }",
    meant => "$cos $cached location ~ ^/cos/admin { $upstream } location = /cos/assets/shell.css { $upstream }
        location /cos/g/ { }",
    elsewhere => "location / { return 410; } $cos $cached
        location = /error.html { addition_types *; add_after_body /cos/assets/shell.css; }",
    own => "location /cos/ { $pass location ~ \\.js\$ { add_header X-Own 1; $pass } }",
    (map { ($_ => "location $files { $guards{$_}[0] } location /cos/ { $guards{$_}[1] $pass }") } keys %guards),
    headers => join('', map { qq{add_header $_ "$headers{$_}" always;} } keys %headers)
        . "add_header Set-Cookie route=1 always; expires 7d; $cos",
    filters => "ssi on; sub_filter_types *; sub_filter_once off; sub_filter e E; add_after_body /error.html;
        addition_types *; charset koi8-r; override_charset on; source_charset koi8-r; charset_types *;
        error_page 401 404 /error.html; proxy_intercept_errors on; $cos",
    gzip => "gzip on; gzip_types *; gunzip on; sub_filter e E; $cos",
);

my $http = "root $www; server { listen unix:$www/origin.sock; return 200 theirs; }";
$http .= <<"END" for keys %servers;
    server {
        listen unix:$www/$_.sock;
        location = /yes { return 204; }
        location = /no { return 403; }
        $servers{$_}
    }
END

# This proxy gives each of those the same Host, so that their replies can be compared.
my $nginx = Cos::Nginx->new(<<"END", $http)->start;
    location / {
        proxy_pass http://unix:$www/\$http_x_server.sock;
        proxy_http_version 1.1;
        proxy_set_header Host inside:8080;
        proxy_set_header Upgrade \$http_upgrade;
        proxy_set_header Connection \$http_connection;
    }
END

sub ask {
    my ($server, $line, %headers) = @_;
    my $response = $nginx->request($line, headers => { 'X-Server' => $server, %headers });

    # Whether a body goes in chunks depends on how soon it ends.
    delete @$response{qw(date content-length transfer-encoding)};
    return $response;
}

sub get { my ($server, $path, @rest) = @_; ask($server, "GET $path", %alice, @rest) }

my @files = (
    (map { "/assets/$_" } map { m{([^/]+)\.gz$} } glob ROOT . '/build/gen/workshop/*.gz'),
    '/assets/shell.js', '/assets/shell.css', "/g/$id/export/a.html",
    map { "/.well-known/$_" }
        qw(oauth-authorization-server oauth-protected-resource oauth-protected-resource/mcp)
);
my @provider = map { "/.well-known/$_" } qw(jwks.json openid-configuration);
my @pages = ('/', '/login', "/g/$id", '/frame', '/frame/strict', '/nowhere');

my %plain = map { ($_ => get(plain => "/cos$_")) } @files, @provider, @pages;
is_deeply([ grep { $plain{$_}{status} != 200 } @files, @provider ], [], 'a plain server has every file');
is($plain{"/g/$id/export/a.html"}{body}, $exported, 'and the export');

# The replies must be those of the plain server, with %more headers.
sub as_plain {
    my ($server, $paths, $name, %more) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    is_deeply({ map { ($_ => get($server, "/cos$_")) } @$paths },
        { map { ($_ => { %{ $plain{$_} }, %more }) } @$paths }, $name);
}

# Locations with a regular expression.

as_plain($_, [ @files, @provider ], "$_: the mount's files are its own") for sort(keys %takers), qw(nested confined);
is(get($_, '/cos/site.js')->{body}, 'theirs', "$_: other files are left alone") for qw(expires proxied nested);
is(get(expires => '/assets/site.js')->{'cache-control'}, 'max-age=604800', 'and keep their headers');
is(ask(expires => "GET /cos/g/$id/export/a.html")->{status}, 401, 'an export still needs a sign-in');

is_deeply([ grep { !get(root => $_)->{'content-security-policy'} } @files ], [], 'a mount at the root has them too');
is(get(root => $_)->{body}, 'theirs', "where $_ is the site's")
    for qw(/assets/site.js /index.php /.well-known/jwks.json /g/export/a.html);

is(get(meant => "/cos$_")->{body}, 'theirs', "a location that names $_ has it") for qw(/admin /assets/shell.css);
like(get(meant => "/cos/g/$id/export/a.html")->{body}, qr/404 Not Found/, 'so has a longer prefix');
is(get(own => '/cos/assets/shell.js')->{'x-own'}, 1, 'and an expression with its own cos_pass');
is(get(elsewhere => '/assets/shell.js')->{body}, 'theirs', 'our names mean nothing under another prefix');
is(get(elsewhere => '/error.html')->{body}, 'theirstheirs', 'or in a subrequest');

for my $name (sort keys %guards) {
    my (undef, undef, $status, $key) = @{ $guards{$name} };
    is(ask($name, 'GET /cos/assets/shell.js')->{status}, $status, "$name: it holds");
    is(ask($name, 'GET /cos/assets/shell.js', %$key)->{status}, 200, "$name: and can be passed") if $key;
}

# Headers and filters.

as_plain(headers => [ @pages, @files ], 'of the added headers, the harmless stay',
    %harmless, 'set-cookie' => 'route=1');
like(ask(headers => 'POST /cos/logout', 'Content-Length' => 0)->{'set-cookie'}, qr/^\S*cos.*\nroute=1$/,
    'cookies add up');
is(ask(headers => 'OPTIONS /cos/api', 'Access-Control-Request-Method' => 'POST')->{'access-control-allow-origin'},
    undef, 'a preflight admits nobody else');
as_plain(filters => [ @pages, @files ], 'no filter changes a page, a file or an error');
is(get(filters => '/assets/site.js')->{body}, 'thEirsthEirs', 'though they are at work');

for my $path ('/assets/shell.js', '/assets/workshop.js', '/') {
    my $packed = get(gzip => "/cos$path", 'Accept-Encoding' => 'gzip');
    ok($packed->{'content-encoding'} eq 'gzip' && gunzip($packed->{body}) eq $plain{$path}{body},
        "gzip packs $path, once");
}

is(get(gzip => '/cos/frame', 'Accept-Encoding' => 'gzip')->{etag}, "W/$plain{'/frame'}{etag}", 'and marks the ETag');

for my $server (qw(expires headers filters)) {
    my $etag = get($server, '/cos/assets/shell.js')->{etag};
    is_deeply([ @{ get($server, '/cos/assets/shell.js', 'If-None-Match' => $etag) }{qw(status cache-control)} ],
        [ 304, 'no-cache' ], "$server: a file is revalidated");
    my $socket = $nginx->websocket("/cos/g/$id/rpc", headers => { 'X-Server' => $server, %alice });
    like($socket->call(echo => '"here"'), qr/here/, "$server: a WebSocket works");
}

# A proxy that rewrites Host.

like($plain{$_}{body}, qr{<script data-origin="http://inside:8080" data-base="/cos" data-path="\Q$_\E">},
    'a page can tell that it is at another address: ' . s/$id/ID/r) for '/', '/login', "/g/$id";
my $refused = ask(plain => 'POST /cos/healthz?cos-check', Origin => $nginx->origin, 'Content-Length' => 0);
is_deeply([ @$refused{qw(status cos-address)} ], [ 403, 'http://inside:8080/cos/' ], 'it asks, and is refused');
like($refused->{body}, qr/set cos_public_url/, 'with the remedy');
like($nginx->log, qr{origin "\Q@{[ $nginx->origin ]}\E" is refused, as ours is "http://inside:8080" \(see "cos_public_url"},
    'which the log has too');

# What doctor asks.

my $check = ask(headers => 'GET /cos/g/check?cos-check');
is_deeply([ @$check{qw(status cos-sent-content-security-policy cos-sent-cache-control cos-sent-content-length)} ],
    [ 200, $plain{"/g/$id"}{'content-security-policy'}, 'no-store', length $check->{body} ],
    'a shell needs no sign-in to be checked, and says how it was sent');
like($check->{body}, qr/data-gadget=""/, 'it is no gadget\'s');
is(ask(plain => "GET /cos/g/$id?cos-check")->{status}, 401, 'a real one still needs it');
is_deeply([ grep { /cookie/ } keys %{ ask(plain => 'POST /cos/logout?cos-check', 'Content-Length' => 0) } ],
    ['set-cookie'], 'a cookie is not repeated where a script could read it');

$nginx->stop;
done_testing;
