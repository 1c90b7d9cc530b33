# The shell, /frame, the assets and the error pages, and the headers that confine them.

use strict;
use warnings;

use Digest::SHA qw(sha256_base64);
use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Cos::Daemon;
use Cos::Nginx;
use Cos::Util;

my $cosd = Cos::Daemon->new->start;
my $nginx = Cos::Nginx->new("location /cos/ { cos_pass $cosd->{address}; }")->start;

my %alice = $cosd->bearer('alice');
my $id = $cosd->push_gadget('</title><script>\"&%V');
my $base = $nginx->origin . '/cos';

sub get {
    my ($path, %headers) = @_;
    return $nginx->request("GET /cos$path", headers => \%headers);
}

sub policy { +{ map { split / /, $_, 2 } split /; /, $_[0]{'content-security-policy'} } }

my %closed = map { ($_ => "'none'") } qw(default-src form-action base-uri frame-ancestors);

my $lookout = "'sha256-" . sha256_base64(read_file(ROOT . '/build/gen/browser/lookout.js')) . "='";
my $scripts = join " ", (map { "$base/assets/workshop$_.js" } "", "-editor", "-markdown"), $lookout;

my $shell = get("/g/$id", %alice);
is($shell->{'content-type'}, 'text/html; charset=utf-8', 'the shell is HTML');
is($shell->{'cache-control'}, 'no-store', 'that is not kept');
like($shell->{body}, qr{<title>&lt;/title&gt;&lt;script&gt;&quot;&amp;%V</title>}, 'a title is text');
like($shell->{body}, qr{<script type="module" src="/cos/assets/shell.js\?\w+">}, 'it loads its script');
like($shell->{body}, qr{<body data-base="/cos" data-gadget="$id"[ >]}, 'and names its gadget');
is_deeply(
    policy($shell),
    {
        %closed, 'connect-src' => "'self'",
        'script-src' =>
            join(' ', (map { "$base/assets/$_.js" } qw(shell workshop-gadget workshop-editor)), $lookout),
        'style-src' => "$base/assets/shell.css $base/assets/workshop.css",
        'frame-src' => "$base/frame $base/frame/strict $base/frame/export"
    },
    "the shell's policy"
);

my $frame = get('/frame');
is_deeply(
    policy($frame),
    {
        %closed, sandbox => 'allow-scripts allow-forms', 'frame-ancestors' => "'self'",
        (map { ($_ => "'unsafe-inline' data:") } qw(script-src style-src)),
        (map { ($_ => "'none'") } qw(worker-src connect-src frame-src)),
        (map { ($_ => 'data: blob:') } qw(img-src media-src)),
        'font-src' => 'data:', webrtc => "'block'"
    },
    "the frame's policy"
);
is($frame->{'connection-allowlist'}, '()', 'the frame may connect to nothing');

my $export = get('/frame/export');
is_deeply(
    policy($export),
    {
        %closed, sandbox => 'allow-scripts allow-modals', 'frame-ancestors' => "'self'",
        (map { ($_ => "'unsafe-inline'") } qw(script-src style-src)),
        (map { ($_ => 'data:') } qw(img-src font-src))
    },
    "the export frame's policy"
);
is($export->{'connection-allowlist'}, '()', 'which may connect to nothing either');

my $workshop = get('/');
is_deeply(
    policy($workshop),
    {
        %closed, 'script-src' => $scripts, 'img-src' => 'data:',
        'style-src' => "$base/assets/workshop.css", 'connect-src' => "'self'",
        'frame-src' => "$base/frame"
    },
    "the Workshop's policy"
);

for ([ shell => $shell ], [ frame => $frame ], [ Workshop => $workshop ]) {
    my ($name, $page) = @$_;
    is_deeply([ @$page{qw(status x-dns-prefetch-control referrer-policy x-content-type-options)} ],
        [qw(200 off no-referrer nosniff)], "the $name leaks nothing by the way");
    like($page->{'permissions-policy'}, qr/camera=\(\).*microphone=\(\)/, "and has no devices");
}

for (
    [ '/frame', 'frame.html', 'text/html' ],
    [ '/frame/strict', 'strict/frame.html', 'text/html' ],
    [ '/frame/export', 'export.html', 'text/html' ],
    [ '/assets/shell.js', 'shell.js', 'text/javascript' ],
    [ '/assets/shell.css', 'shell.css', 'text/css' ],
) {
    my ($path, $file, $type) = @$_;
    my $asset = get($path);
    ok($asset->{body} eq read_file(ROOT . "/build/gen/browser/$file"), "$path is as built");
    is_deeply([ @$asset{qw(content-type cache-control x-content-type-options)} ],
        [ "$type; charset=utf-8", 'no-cache', 'nosniff' ], "$path has its headers");
    my $again = get($path, 'If-None-Match' => $asset->{etag});
    is_deeply([ @$again{qw(status content-security-policy)} ],
        [ 304, $asset->{'content-security-policy'} ], "$path keeps its policy in a 304");
    is($nginx->request("POST /cos$path", body => 'x')->{status}, 405, "$path is only read");
}

for my $path ('/assets/shell.js', '/assets/shell.css') {
    my ($version) = $shell->{body} =~ m{"/cos\Q$path\E\?(\w+)"};
    is(get("$path?$version")->{'cache-control'}, 'private, max-age=31536000, immutable',
        "$path is kept at the address that the shell names");
    is(get("$path?" . '0' x 32)->{'cache-control'}, 'no-cache', "but not at another version's");
}

is(get('/frame?' . $frame->{etag} =~ tr/"//dr)->{'cache-control'}, 'no-cache', 'a frame is never kept');
is(get('/assets/shell.js', 'If-None-Match' => $frame->{etag})->{status}, 200, 'ETags differ');

my $client = $nginx->connect;
for my $path ("/g/$id", '/frame', '/', '/nowhere') {
    my ($head, $whole) =
        map { $client->request("$_ /cos$path", headers => \%alice)->response } qw(HEAD GET);
    delete @$_{qw(date body)} for $head, $whole;
    is_deeply($head, $whole, "HEAD has the headers of GET and no body: " . $path =~ s/$id/ID/r);
}

my ($text) = $nginx->curl("/cos/g/$id", '-i', -H => "Authorization: $alice{Authorization}")->();
like($text, qr{^HTTP/2 200.*script-src \Q@{[ $nginx->origin('tls') ]}\E/cos/assets.*</html>}s,
    'the shell over HTTP/2');

# The Host header.

for (
    [ 'Example.COM:80', 'http://example.com/cos/assets/shell.js' ],
    [ 'example.com:443', 'http://example.com:443/cos/assets/shell.js' ],
    [ '[::1]:8080', "'self'" ],
    [ 'my_host', "'self'" ],
) {
    my ($first) = split / /, policy(get("/g/$id", %alice, Host => $_->[0]))->{'script-src'};
    is($first, $_->[1], "Host: $_->[0]");
}

for ('a;sandbox', 'a,b', '*', '*.example.com', 'a:1;b', 'a:*', "a'b", '[a;b]', '[::1];a', 'a:99999') {
    is(get("/g/$id", %alice, Host => $_)->{status}, 400, "Host: $_ cannot reach a policy");
}

is($nginx->request('GET /cos/healthz', version => '1.0', headers => { Host => undef })->{status},
    200, 'a health check needs no Host');

# Errors.

my $error = get("/g/$id", Accept => 'application/xml;q=0.9,text/html;q=1');
is($error->{status}, 401, "cosd's errors keep their status");
like($error->{body}, qr{<h1>Not signed in</h1>\n<p>\w.*<a href="/cos/">}s, 'a browser gets a page');
is_deeply(policy($error), { %closed, 'style-src' => "'unsafe-inline'" }, 'on which nothing runs');
is(get("/g/$id", Accept => '*/*')->{'content-type'}, 'text/plain; charset=utf-8', 'others get text');

$nginx->stop;
done_testing;
