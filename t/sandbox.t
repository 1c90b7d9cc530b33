# What cos_sandbox and cos_frame both promise, with no cosd. frame.t has the wrapping itself.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Cos::Nginx;
use Cos::Pages;

my $pass = 'cos_pass unix:/nonexistent/cos.sock;';

for (
    [ 'cos_sandbox yes;', qr/"cos_sandbox" directive, it must be "on" or "off"/ ],
    [ 'cos_frame on; cos_frame off;', qr/"cos_frame" directive is duplicate/ ],
    [ "location /a/ { cos_frame on; $pass }", qr{"cos_frame" cannot be used in location "/a/"} ],
    [ "location /a/ { $pass cos_sandbox on; }", qr/have their own sandbox/ ],
) {
    like(Cos::Nginx->new($_->[0])->check, $_->[1], "nginx -t: $_->[0]");
}

my $page = '<!doctype html><p title="x">A & B</p>' . ' filler' x 20;
my %files = (
    'page.html' => $page,
    'page.html.gz' => gzip("packed $page"),
    'index.html' => $page,
    'sub/page.html' => $page,
    'a; b,c/page.html' => $page,
    'main.js' => 'export {}',
    'main.css' => 'p {}',
    'data.json' => '{"secret": 1}',
    'logo.svg' => '<svg xmlns="http://www.w3.org/2000/svg"><script>1</script></svg>',
    'feed.xml' => '<feed/>',
);
my $site = site('fallback.html' => $page, 'trusted.html' => $page,
    map { my $at = $_; map { ("$at/$_" => $files{$_}) } keys %files } qw(sandbox frame));
my $origin = Cos::Pages->origin;

my $locations = join '', map { <<"END" } qw(sandbox frame);
    location /$_/ {
        cos_$_ on;
        cos_folder page;
        location /$_/gzip/ { alias $site/$_/; gzip on; }
        location /$_/packed/ { alias $site/$_/; gzip_static always; }
        location /$_/off/ { alias $site/$_/; cos_$_ off; }
        location /$_/if/ { alias $site/$_/; if (\$arg_x) { return 200 x; } }
        location /$_/try/ { try_files \$uri /fallback.html; }
        location /$_/named/ { try_files \$uri \@fallback; }
        location /$_/error/ { error_page 404 /fallback.html; }
        location /$_/rewrite/ { rewrite ^ /fallback.html last; }
        location /$_/twice/ { try_files \$uri /onward; }
        location /$_/trusted/ { try_files \$uri /trusted.html; }
        location /$_/denied/ { deny all; }
        location /$_/proxy/ { proxy_pass $origin->{address}; }
        location /$_/added/ {
            proxy_pass $origin->{address};
            add_header Set-Cookie ours=1;
            add_header Referrer-Policy unsafe-url;
            add_header Content-Security-Policy "img-src 'none'";
            add_header X-Frame-Options DENY;
            add_header Cross-Origin-Opener-Policy same-origin;
        }
        location /$_/cos/ { $pass }
    }
    location /into-$_ { rewrite ^ /$_/page.html last; }
END

my $nginx = Cos::Nginx->new(<<"END", 'cos_sandbox off; cos_frame off;')->start;
    root $site;
    sendfile on;
    types {
        text/html html; text/javascript js; text/css css; application/json json;
        image/svg+xml svg; text/xml xml;
    }
    $locations
    location \@fallback { rewrite ^ /fallback.html break; }
    location = /onward { rewrite ^ /fallback.html last; }
    location = /trusted.html { cos_sandbox off; cos_frame off; }
END

my $host = $nginx->origin;
my @navigation = (Accept => 'text/html');

sub confined {
    my ($response, $status, $name) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    my $policy = policy($response);
    is_deeply(
        [ $response->{status}, ($policy->{sandbox} // 'none') =~ s/allow-(scripts|forms|downloads|popups\S*) ?//gr,
            @$policy{qw(default-src connect-src worker-src form-action frame-ancestors)},
            @$response{qw(x-content-type-options referrer-policy connection-allowlist)} ],
        [ $status, '', ("'none'") x 5, 'nosniff', 'no-referrer', '(response-origin)' ], $name);
}

is_deeply(policy($nginx->request('GET /fallback.html')), {}, 'other locations are left alone');

for my $mode (qw(sandbox frame)) {
    my $get = sub { $nginx->request("GET /$mode$_[0]", headers => { @navigation, @_[ 1 .. $#_ ] }) };

    my $response = $get->('/page.html');
    confined($response, 200, "$mode: a page");
    is(unwrap($response->{body}), $page, "$mode: is whole");
    is_deeply(
        [ @{ policy($response) }{qw(script-src style-src img-src font-src frame-src)} ],
        [ (map { "$_ $host/$mode/" } "'unsafe-inline' 'unsafe-eval'", "'unsafe-inline'", 'data: blob:', 'data:'),
            $mode eq 'frame' ? "data: $host/frame/_cos-/" : "'none'" ],
        "$mode: may load from its folder");

    my $head = $nginx->request("HEAD /$mode/page.html", headers => {@navigation});
    delete @$_{qw(date body transfer-encoding)} for $head, $response;
    is_deeply($head, $response, "$mode: HEAD has the same headers");

    for (
        [ "/$mode/sub/page.html?a=/b/", "/$mode/sub/" ],
        [ "/$mode%2Fsub%2fpage.html", "/$mode/sub/" ],
        [ "/$mode/a;%20b,c/page.html", "/$mode/a%3B%20b%2Cc/" ],
        [ "/$mode/try/deep/x", "/$mode/try/deep/" ],
    ) {
        is(policy($nginx->request("GET $_->[0]"))->{'img-src'}, "data: blob: $host$_->[1]",
            "$mode: the folder of $_->[0]");
    }
    is(policy($get->('/page.html', Host => 'a;script-src'))->{'img-src'}, 'data: blob:',
        "$mode: a bad Host names no folder");
    is($get->($_)->{status}, 400, "$mode: $_ does not leave the folder")
        for '/..%2Ffallback.html', '/%2e%2e%2ffallback.html', '/sub%2f../../fallback.html';

    is($get->("/$_")->{'access-control-allow-origin'}, '*', "$mode: $_ can be loaded with CORS")
        for qw(main.js main.css);
    is($get->("/$_")->{'access-control-allow-origin'}, undef, "$mode: $_ cannot")
        for qw(page.html data.json);

    confined($get->("/$_"), 200, "$mode: $_") for qw(logo.svg feed.xml data.json);
    confined($get->('/missing'), 404, "$mode: 404");
    confined($get->('/denied/'), 403, "$mode: 403");
    confined($get->('/sub'), 301, "$mode: 301");
    confined($get->('/if/?x=1'), 200, "$mode: return within if");
    confined($nginx->request("POST /$mode/page.html", body => 'x'), 405, "$mode: 405");
    confined($get->('/page.html', 'If-Match' => '"other"'), 412, "$mode: 412");
    confined($get->('/main.js', Range => 'bytes=0-1'), 206, "$mode: a range");
    confined($get->('/main.js', Range => 'bytes=0-1,3-4'), 206, "$mode: several ranges");
    confined($get->('/main.js', Range => 'bytes=900-'), 416, "$mode: 416");
    confined($get->('/main.js', 'If-None-Match' => $get->('/main.js')->{etag}, 'Sec-Fetch-Dest' => 'script'),
        304, "$mode: 304");

    for (
        [ '/', 200 ], [ '/try/x', 200 ], [ '/named/x', 200 ], [ '/error/x', 404 ],
        [ '/rewrite/x', 200 ], [ '/twice/x', 200 ],
    ) {
        $response = $get->($_->[0]);
        confined($response, $_->[1], "$mode: holds after the internal redirect of $_->[0]");
        is(unwrap($response->{body}), $page, "$mode: for the body too");
    }
    confined($nginx->request("GET /into-$mode"), 200, "$mode: holds on the way in");
    is_deeply(policy($get->($_)), {}, "$mode: \"off\" ends it for $_") for '/off/page.html', '/trusted/x';
    is(policy($get->('/cos/frame'))->{'frame-ancestors'}, "'self'", "$mode: cos_pass keeps its policy");

    for ([ '/gzip/page.html', $page ], [ '/packed/page.html', "packed $page" ]) {
        $response = $get->($_->[0], 'Accept-Encoding' => 'br, gzip, zstd');
        confined($response, 200, "$mode: $_->[0]");
        my $body = $response->{'content-encoding'} ? gunzip($response->{body}) : $response->{body};
        is(unwrap($body), $_->[1], "$mode: is whole");
    }
    is($get->('/gzip/page.html', 'Accept-Encoding' => 'gzip, br')->{'content-encoding'}, 'gzip',
        "$mode: our gzip still applies");

    $response = curl_response($nginx, "/$mode/page.html", -H => 'Accept: text/html');
    confined($response, 200, "$mode: HTTP/2");
    is_deeply([ $response->{version}, unwrap($response->{body}) ], [ 'HTTP/2', $page ], "$mode: is whole");

    my $proxied = sub { $origin->answer($nginx, "GET /$mode/proxy/x", @_, headers => {@navigation}) };
    my $html = 'Content-Type: text/html';

    confined($proxied->([$html], $_ =~ /04$/ && $_ < 400 ? '' : $page, status => $_), $_,
        "$mode: an origin's $_")
        for 200, 201, 204, 302, 304, 401, 404, 418, 500, 503;

    my %unwanted = (
        'Access-Control-Allow-Origin' => '*',
        'Alt-Svc' => 'h2="other.invalid:443"',
        'Clear-Site-Data' => '"*"',
        'Content-Security-Policy-Report-Only' => "default-src 'none'; report-uri /out",
        'Cross-Origin-Opener-Policy' => 'same-origin',
        'Link' => '<http://other.invalid/>; rel=preconnect',
        'NEL' => '{}',
        'Refresh' => '0; url=http://other.invalid/',
        'Reporting-Endpoints' => 'default="/out"',
        'Service-Worker-Allowed' => '/',
        'Set-Cookie' => 'cos_session=theirs; Path=/',
        'Speculation-Rules' => '"/rules"',
    );
    my @hostile = (
        $html, (map { "$_: $unwanted{$_}" } keys %unwanted), 'Cache-Control: max-age=5',
        'content-security-policy: sandbox allow-same-origin; default-src *; report-uri /out',
        'Connection-Allowlist: ("*://*")', 'Referrer-Policy: unsafe-url', 'X-Content-Type-Options: no',
    );
    $response = $proxied->(\@hostile, $page);
    confined($response, 200, "$mode: whatever the origin says");
    unlike($response->{'content-security-policy'}, qr/report-uri/, "$mode: its policy is gone");
    is_deeply([ grep { $response->{ lc $_ } } keys %unwanted ], [], "$mode: and its other headers");
    is($response->{'cache-control'}, 'max-age=5', "$mode: but for harmless ones");

    $response = $origin->answer($nginx, "GET /$mode/added/x", \@hostile, $page, headers => {@navigation});
    confined($response, 200, "$mode: add_header cannot loosen it");
    is($response->{'set-cookie'}, 'ours=1', "$mode: but adds other headers");
    unlike(join(' ', %$response{ grep { $_ ne 'body' } keys %$response }), qr/img-src 'none'|DENY|same-origin/,
        "$mode: though none that would stop the page");
    like($origin->answer($nginx, "GET /$mode/added/x", [], '')->{'content-security-policy'},
        qr/^img-src 'none'\n/, "$mode: other files get those too");

    $response = $proxied->([ $html, 'X-Accel-Redirect: /fallback.html' ], '');
    confined($response, 200, "$mode: X-Accel-Redirect");
    is(unwrap($response->{body}), $page, "$mode: for the body too");

    for (
        [], map { ["Content-Type: $_"] } '', 'html', '*/*', 'unknown/unknown',
        'text/plain, text/html', 'text/plain; a=b, text/html', 'multipart/x-mixed-replace; boundary=a'
    ) {
        $response = $proxied->($_, $page);
        confined($response, 200, "$mode: with " . ($_->[0] // 'no type'));
        is($response->{'content-type'}, 'text/plain', "$mode: it is text");
    }
}

my $plain = $nginx->request('GET /sandbox/page.html');
is_deeply([ @$plain{qw(body vary)}, policy($plain)->{sandbox} ], [ $page, 'Accept', 'allow-scripts allow-forms' ],
    'cos_sandbox gives a program the page as it is');
is(told($nginx->request('GET /sandbox/logo.svg', headers => {@navigation}))->{kind}, 'xml',
    'and a browser no unguarded SVG');

$nginx->stop;

$nginx = Cos::Nginx->new(<<"END", 'cos_frame on;')->start;
    root $site;
    location /sandbox/ { cos_frame off; cos_sandbox on; }
    location /frame/ { cos_sandbox off; }
END
is(unwrap($nginx->request('GET /fallback.html')->{body}), $page, 'a server inherits from http');
is(unwrap($nginx->request('GET /frame/page.html')->{body}), $page, 'cos_frame needs no cos_sandbox');
is($nginx->request('GET /sandbox/page.html')->{body}, $page, 'a location can choose the other');
confined($nginx->request('GET /../x'), 400, 'a request that nginx cannot read');
confined($nginx->request('GET /', headers => { Host => undef }), 400, 'or that has no Host');
$nginx->stop;

done_testing;
