# Request and response bodies of any size, over HTTP/1.1 and HTTP/2.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Digest::SHA qw(sha1 sha1_hex);
use IO::Uncompress::Gunzip qw(gunzip);

use Cos::Nginx;
use Cos::Peer;
use Cos::Util;

my $peer = Cos::Peer->new;

my $nginx = Cos::Nginx->new(<<"END", 'cos_link_timeout 1h; log_format body $request_body;')->start;
    client_max_body_size 4m;
    access_log bodies.log body;
    location / { cos_pass $peer->{address}; }
    location /gzip/ { cos_pass $peer->{address}; gzip on; gzip_types text/plain; }
    location /paced/ { cos_pass $peer->{address}; limit_rate 4m; }
    location /hasty/ { cos_pass $peer->{address}; cos_read_timeout 1s; }
END

my $large = join '', map { sha1($_) } 1 .. 100_000;
my $file = write_file(temp_dir() . '/large', $large);

sub same { is(sha1_hex($_[0] // ''), sha1_hex($_[1]), $_[2]) }

sub ask {
    my $client = $nginx->connect->request(@_);
    $peer->open;
    return $client;
}

# In one write, as cosd answers.
sub answer {
    my ($body, @fields) = @_;
    $peer->write($peer->frame(REPLY => fields(status => 200, @fields))
            . $peer->frame(MESSAGE => $body) . $peer->frame(CLOSE => pack 'n', 1000));
}

# Requests.

my $client = $nginx->connect->request('POST /x', body => 'small');
ok(exists $peer->open->{body}, 'a body is announced');
is($peer->message, 'small', 'and follows');
answer('first');
is($client->response->{'content-length'}, 5, 'a body that came whole gets a length');

$client->request('POST /x', headers => { 'Transfer-Encoding' => 'chunked' },
    after => "2\r\nab\r\n1\r\nc\r\n0\r\n\r\n");
$peer->open;
is($peer->message, 'abc', 'a chunked body is one message');
answer('second');
is($client->response->{body}, 'second', 'the connection is kept alive');

$client->request('POST /x', body => '');
ok(!exists $peer->open->{body}, 'an empty body is none');

$client = ask('POST /x', body => $large);
my $early = '';
while (my (undef, $piece) = $peer->next(length $early < WINDOW ? PATIENCE : 0.2)) {
    $early .= $piece;
}
is(length $early, WINDOW, 'a large body stops at the window');
$peer->send(CREDIT => pack 'N', WINDOW);
same($early . $peer->message, $large, 'and goes on with credit');

$client = ask('POST /x', body => $large);
$peer->reply(status => 401, page => 'error', message => 'No.')->close;
is($client->response->{body}, "No.\n", 'cosd can refuse a body that it has not read');

my $curl = $nginx->curl('/x', '--data-binary' => "\@$file", -w => '%{http_version}');
$peer->open;
same($peer->message, $large, 'a body over HTTP/2');
answer('over ');
is(($curl->())[0], 'over 2', 'and its answer');

# Responses.

$client = ask('GET /x');
answer('<script>', 'header:content-type' => 'text/html', 'header:connection' => 'close',
    'header:set-cookie' => 'a=1', 'header:set-cookie' => 'b=2');
my $response = $client->response;
is($response->{'set-cookie'}, "a=1\nb=2", 'headers may repeat');
is($response->{connection}, 'keep-alive', 'but cannot speak for the connection');
is($response->{'cache-control'}, 'no-store', 'nothing is cached by default');
like($response->{'content-security-policy'}, qr/^sandbox; default-src 'none'/, 'data cannot run');

$client = ask('GET /x', headers => { 'If-None-Match' => '"1"' });
answer('x', 'header:etag' => '"1"', 'header:cache-control' => 'no-cache');
is_deeply([ @{ $client->response }{qw(status cache-control)} ], [ 304, 'no-cache' ], 'an ETag works');

$client->request('HEAD /x');
$peer->open;
$peer->reply(status => 200)->send(PART => 'endless');
is($client->response->{status}, 200, 'HEAD is answered');
is($peer->close_code, 1000, 'and its body is called off');

$client->request('GET /x');
$peer->open;
$peer->reply(status => 200);
my $head = $client->head;
is($head->{status}, 200, 'a header does not wait for the body');
$peer->send(PART => 'piece');
is($client->chunk, 'piece', 'nor a piece for the next');
$peer->send(MESSAGE => '')->close(1011);
is($client->body($head), undef, 'a response that fails does not look whole');

for my $path ('/x', '/gzip/x') {
    for my $last ('', 'end', 'e' x 60_000) {
        $client = ask("GET $path", headers => { 'Accept-Encoding' => 'gzip' });
        $peer->reply(status => 200, 'header:content-type' => 'text/plain');
        $head = $client->head;
        $peer->write($peer->frame(MESSAGE => $last) . $peer->frame(CLOSE => pack 'n', 1000));
        $client->body($head);
        $client->request('GET /x', headers => { Connection => 'close' });
        $peer->open;
        answer('next');
        like($client->take_rest, qr{\AHTTP/1.1 200 .*next}s,
            "nothing follows a body that ends with ${\ length $last} bytes: $path");
    }
}

for ([ page => 'error', status => 404, message => '<b>' ],
    [ page => 'shell', status => 200, gadget => '"><b>', title => '<b>' ])
{
    $client = ask('GET /x', headers => { Accept => 'text/html' });
    $peer->reply(@$_)->close;
    my $page = $client->response->{body};
    ok($page =~ /&lt;b&gt;/ && $page !~ /<b>/, "what cosd puts in the $_->[1] page stays text");
}

for ([ 'shorter', 9 ], [ 'longer', 2 ]) {
    $client = ask('GET /x');
    answer('12345', 'header:content-length' => $_->[1]);
    unlike($client->take_rest, qr/12345/, "a body $_->[0] than stated is broken off");
}

$client = ask('GET /hasty/x');
$peer->reply(status => 200)->send(PART => 'piece');
is($client->response->{body}, undef, 'so is one that stalls');

for (
    [ 'HTTP/2', '/x' ],
    [ 'HTTP/1.1 over TLS', '/x', '--http1.1' ],
    [ 'limit_rate over HTTP/2', '/paced/x' ],
    [ 'limit_rate over HTTP/1.1', '/paced/x', '--http1.1' ],
    [ 'gzip', '/gzip/x', -H => 'Accept-Encoding: gzip' ],
) {
    my ($name, @arguments) = @$_;
    $curl = $nginx->curl(@arguments);
    $peer->open;
    $peer->reply(status => 200, 'header:content-type' => 'text/plain; charset=utf-8');
    $peer->stream(\(my $rest = $large))->close;
    my ($body) = $curl->();
    gunzip(\"$body", \$body, Transparent => 0) or $body = '' if $name eq 'gzip';
    same($body, $large, "a large response: $name");
}

$curl = $nginx->curl('/x');
$peer->open;
$peer->reply(status => 200)->stream(\(my $rest = $large))->close(1011);
isnt(($curl->())[1], 0, 'a response that fails over HTTP/2 does not look whole');

$nginx->stop;
like(read_file("$nginx->{dir}/bodies.log"), qr/^small$/m, 'a body is left for other modules');
done_testing;
