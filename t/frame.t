# cos_frame: what is wrapped, and that all of it stays text.

use strict;
use warnings;

use Encode qw(encode);
use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Cos::Nginx;
use Cos::Pages;
use Cos::Util;

my $hostile = qq{"></plaintext></iframe><script>top.location = 1</script>&quot;&#34;'<!-- \0 \e\$B" \x81"\xff};
my $svg = '<svg xmlns="http://www.w3.org/2000/svg"><a href="/out"/></svg>';

srand 1;
my $block = join '', map { chr(rand 256) } 1 .. 50_021;
my $large = 'x' . $block x 20;

my $site = site(
    'hostile.html' => $hostile,
    'empty.html' => '',
    'large.html' => $large,
    'packed.html.gz' => gzip($large),
    'include.html' => '<p>a<!--# include virtual="/plain/hostile.html" -->b',
    'swap.html' => '<p>OLD',
    'logo.svg' => $svg,
    'feed.xml' => '<feed/>',
    'notes.txt' => '0123456789',
);
my $origin = Cos::Pages->origin;

my $nginx = Cos::Nginx->new(<<"END")->start;
    root $site;
    sendfile on;
    types { text/html html; image/svg+xml svg; text/xml xml; }
    cos_frame on;
    location /plain/ { alias $site/; cos_frame off; }
    location /gzip/ { alias $site/; gzip on; }
    location = /packed.html { gzip_static always; }
    location = /include.html { ssi on; }
    location = /swap.html { sub_filter OLD '"><b>'; }
    location = /typed { add_header Content-Type text/html; return 200 <p>; }
    location /latin/ { alias $site/; charset windows-1252; }
    location /proxy/ { proxy_pass $origin->{address}; }
    location /stream/ { proxy_pass $origin->{address}; proxy_buffering off; }
END

sub get { $nginx->request("GET $_[0]", headers => { @_[ 1 .. $#_ ] }) }
sub proxied { $origin->answer($nginx, 'GET /proxy/', @_) }

my $html = 'Content-Type: text/html';

is(unwrap(get('/hostile.html')->{body}), $hostile, 'hostile markup stays inside');
is(unwrap(get('/empty.html')->{body}), '', 'an empty page');
is(unwrap(get('/include.html')->{body}), "<p>a${hostile}b", 'what SSI includes is inside, once');
is(unwrap(get('/swap.html')->{body}), '<p>"><b>', 'and what sub_filter writes');
is(unwrap(get('/typed')->{body}), '<p>', 'add_header can make it HTML');
is(unwrap(proxied(["Content-Type: $_"], $hostile)->{body}), $hostile, "an origin's $_")
    for 'TEXT/Html', 'text/html ;x=y', 'text/html, text/plain', 'text/html(x)';

# Conditions and ranges

my $plain = get('/plain/hostile.html');
my %conditions = (
    'If-None-Match' => $plain->{etag},
    'If-Modified-Since' => $plain->{'last-modified'},
    'Range' => 'bytes=1-5',
);
for my $name (sort keys %conditions) {
    isnt(get('/plain/hostile.html', $name => $conditions{$name})->{status}, 200, "$name works unwrapped");
    my $response = get('/hostile.html', $name => $conditions{$name});
    is_deeply([ $response->{status}, unwrap($response->{body}) ], [ 200, $hostile ], 'and gets a whole page');
}
is_deeply([ grep { defined } @{ get('/hostile.html') }{qw(etag last-modified accept-ranges content-length)} ],
    [], 'nothing describes the unwrapped file');
is(get('/notes.txt', Range => 'bytes=2-3')->{body}, '23', 'other files have ranges');

my %many = map { ("X-Filler-$_" => $_) } 1 .. 30;
proxied([$html], '', headers => { %conditions, %many, 'Accept-Encoding' => 'br, gzip;q=0.5, zstd' });
unlike($origin->{request}, qr/^(If-|Range)/m, 'the origin is asked for the whole page');
like($origin->{request}, qr/^Accept-Encoding: gzip;q=0.5\r$/m, 'in gzip at most');
is(scalar(() = $origin->{request} =~ /X-Filler/g), 30, 'with all other headers');
proxied([], '', headers => { %conditions, 'Sec-Fetch-Dest' => 'video' });
like($origin->{request}, qr/^Range: bytes=1-5/m, 'but may be asked for a part of a video');
$origin->answer($nginx, 'PUT /proxy/', [], '', body => '', headers => { 'If-None-Match' => '*' });
like($origin->{request}, qr/^If-None-Match: \*/m, 'and a write keeps its condition');

# Encodings

is(unwrap(curl_response($nginx, '/hostile.html', -H => 'Accept-Encoding: gzip, deflate')->{body}), $hostile,
    "an Accept-Encoding from HTTP/2's fixed table");

my $packed = gzip($hostile);
is(unwrap(proxied([ $html, 'Content-Encoding: gzip' ], $packed x 2)->{body}), $hostile x 2,
    "an origin's gzip, in two members");
is(proxied([ $html, 'Content-Encoding: gzip' ], $packed)->{'content-encoding'}, undef, 'is unpacked');

for (
    [ 'brotli', [ 'Content-Encoding: br' ], 200, qr/in the encoding "br"/ ],
    [ 'two encodings', [ ('Content-Encoding: gzip') x 2 ], 200, qr/in the encoding "..., gzip"/ ],
    [ 'a part', [ 'Content-Range: bytes 0-4/9' ], 206, qr/cannot confine a part/ ],
) {
    my ($name, $head, $status, $logged) = @$_;
    my $response = proxied([ $html, @$head ], 'theirs', status => $status);
    is($response->{status}, 502, "$name is refused");
    like(unwrap($response->{body}), qr/Bad Gateway/, 'with a page of ours');
    like($nginx->log, $logged, 'and the log says why');
}

for ([ substr($packed, 0, -9), qr/ends early/ ], [ "not $packed", qr/is damaged/ ]) {
    my $client = $nginx->connect->request('GET /proxy/');
    $origin->accept->write("HTTP/1.0 200 OK\r\n$html\r\nContent-Encoding: gzip\r\n\r\n$_->[0]")->close;
    unlike($client->take_rest, qr{\r\n0\r\n}, 'bad gzip breaks the response off');
    like($nginx->log, $_->[1], 'and the log says why');
}

# Charsets

sub charset_of {
    my ($response) = @_;
    return join ' ', $response->{'content-type'}, $response->{body} =~ /<meta charset="(.*?)">/;
}

is(charset_of(get('/hostile.html')), 'text/html utf-8', 'UTF-8 unless another is declared');
is(charset_of(get('/latin/hostile.html')), 'text/html windows-1252', 'by nginx');
is(charset_of(proxied(["$html; charset=\"Shift_JIS\""], $hostile)), 'text/html Shift_JIS', 'by the origin');
is(charset_of(proxied([$html], '<meta name=a><META CHARSET = gbk>')), 'text/html gbk', 'or by the page');
is(charset_of(proxied(["$html; charset=utf-8"], '<meta charset=gbk>')), 'text/html; charset=utf-8 utf-8',
    'where the header comes first');
my $marked = proxied(["$html; charset=gbk"], "\xef\xbb\xbf<p>");
is_deeply([ charset_of($marked), unwrap($marked->{body}) ], [ 'text/html utf-8', '<p>' ],
    'and a byte order mark before that');

my $text = "\"><p>\x{e9}\x{2222}\x{1f600}" x 3000;
for (
    [ 'UTF-16LE', "\x{feff}", '' ], [ 'UTF-16BE', "\x{feff}", '; charset=utf-8' ],
    [ 'UTF-16LE', '', '; charset=utf-16' ], [ 'UTF-16BE', '', '; charset=UTF-16BE' ],
) {
    my ($encoding, $mark, $declared) = @$_;
    my $response = proxied(["$html$declared"], encode($encoding, $mark . $text) . 'x');
    ok(unwrap($response->{body}) eq encode('UTF-8', $text), "$encoding$declared is read");
    unlike(charset_of($response), qr/16/, 'and our page is not in it');
}
is(unwrap(proxied([$html], pack 'v*', 0xfeff, 0xd800, ord '"', 0xdc00, 0, 0x1b, 0xd800)->{body}),
    encode('UTF-8', "\x{fffd}\"\x{fffd}\0\e"), 'half a surrogate pair hides no other character');
is(proxied(["$html; charset=$_"], $hostile)->{'content-type'}, 'text/html', "$_ is not passed on as a header")
    for 'unicodeFFFE', 'iso-2022-jp', 'utf-7';

# SVG and XML

my @navigation = (Accept => 'text/html,application/xml;q=0.9');
my $image = get('/logo.svg', Accept => 'image/*');
is_deeply([ @$image{qw(body vary)}, policy($image)->{sandbox} ], [ $svg, 'Accept', 'allow-downloads' ],
    'SVG as an image is as it was, with no scripts');
is(unwrap(get('/logo.svg', @navigation)->{body}), $svg, 'as a page it is wrapped');
is(told(get('/feed.xml', @navigation))->{kind}, 'text', 'other XML is shown as text');
is(policy(get('/notes.txt', @navigation))->{sandbox}, 'allow-downloads', 'what is not wrapped runs no scripts');
is_deeply([ @{ proxied([ $html, 'Content-Disposition: attachment' ], $hostile) }{qw(body content-type)} ],
    [ $hostile, 'application/octet-stream' ], 'a download is as it was, and is no page');

# Large pages

my $room = 2 * 16_384 - length get('/empty.html')->{body};
is(unwrap(proxied([$html], 'x' x $_)->{body}), 'x' x $_, 'a page that ends with a buffer') for $room - 1 .. $room + 1;

ok(unwrap(get($_)->{body}) eq $large, "a large page: $_") for '/large.html', '/packed.html';
ok(unwrap(gunzip(get('/gzip/large.html', 'Accept-Encoding' => 'gzip')->{body})) eq $large, 'with our gzip');
ok(unwrap(curl_response($nginx, $_)->{body}) eq $large, "over HTTP/2: $_") for '/large.html', '/packed.html';
ok(unwrap(proxied([$html], $large)->{body}) eq $large, 'from an origin');

my $client = $nginx->connect->request('GET /stream/');
my $upstream = $origin->accept->write("HTTP/1.0 200 OK\r\n$html\r\n\r\n" . '.' x 1024);
my ($head, $body) = ($client->head, '');
for my $piece (qw(first second)) {
    $upstream->write("<$piece>");
    $body .= $client->chunk until $body =~ /<$piece>/;
}
$upstream->close;
is(unwrap($body . $client->body($head)), '.' x 1024 . '<first><second>', 'a page is passed on as it comes');

# 48 MB in an answer of 50 KB to a client that does not read.
my ($worker) = $nginx->workers;
my $resident = sub { (read_file("/proc/$worker/status") =~ /VmRSS:\s*(\d+)/)[0] };
my $before = $resident->();
$client = $nginx->connect->request('GET /stream/');
$upstream = $origin->accept;
$upstream->write("HTTP/1.0 200 OK\r\n$html\r\nContent-Encoding: gzip\r\n\r\n" . gzip('"' x 1e6) x 48);
$client->head;
get('/empty.html');
cmp_ok($resident->() - $before, '<', 4096, 'a slow client holds back the unpacking');
$_->close for $client, $upstream;

$nginx->stop;
done_testing;
