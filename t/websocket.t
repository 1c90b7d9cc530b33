# RFC 6455 in raw frames, between a client and a real gadget, over TCP and TLS.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Time::HiRes qw(sleep time);

use Cos::Client;
use Cos::Daemon;
use Cos::Nginx;

my $limit = 2 * 1024 * 1024;

my $cosd = Cos::Daemon->new(COS_MAX_MESSAGE => $limit)->start;
my $nginx = Cos::Nginx->new("location / { cos_pass $cosd->{address}; }")->start;

my %alice = $cosd->bearer('alice');
my $path = '/g/' . $cosd->push_gadget . '/rpc';

my $idle_since = time;
my $idle = $nginx->websocket($path, headers => \%alice);

sub shake {
    my (%options) = @_;
    my %headers = (%alice, %{ $options{headers} // {} });
    return $nginx->connect->handshake($path, %options, headers => \%headers)->response;
}

is_deeply(
    [
        @{ shake(headers => { Connection => 'keep-alive, UPGRADE', Upgrade => 'WebSocket',
            'Sec-WebSocket-Extensions' => 'permessage-deflate' }) }
            {qw(status connection upgrade sec-websocket-accept sec-websocket-extensions)}
    ],
    [ 101, 'upgrade', 'websocket', 's3pPLMBiTxaQ9kYGzzhZRbK+xOo=', undef ],
    "the RFC's handshake, with no extension taken up"
);

for (
    [ 'a POST', method => 'POST' ],
    [ 'HTTP/1.0', version => '1.0' ],
    [ 'a body', body => 'x' ],
    [ 'no Connection', headers => { Connection => undef } ],
    [ 'a longer token', headers => { Connection => 'upgraded' } ],
    [ 'no key', headers => { 'Sec-WebSocket-Key' => undef } ],
    [ 'a short key', headers => { 'Sec-WebSocket-Key' => 'c2hvcnQ=' } ],
    [ 'a long key', headers => { 'Sec-WebSocket-Key' => 'A' x 400 } ],
    [ 'a key of 18 bytes', headers => { 'Sec-WebSocket-Key' => 'A' x 24 } ],
    [ 'two keys', headers => { 'Sec-WebSocket-Key' => [ ('A' x 22 . '==') x 2 ] } ],
) {
    my ($name, @options) = @$_;
    is(shake(@options)->{status}, 400, "a handshake with $name");
}

is_deeply(
    [ @{ shake(headers => { 'Sec-WebSocket-Version' => 8 }) }{qw(status sec-websocket-version)} ],
    [ 426, 13 ], 'another version is told ours');

sub echo { qq{["push",["pipeline",0,["echo"],["$_[0]"]]]} }

sub closing { frame(FIN | CLOSE, pack 'na*', $_[0], $_[1] // '') }

my $text = "a\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80";

for my $tls (0, 1) {
    my $over = $tls ? 'TLS' : 'TCP';
    my $open = sub { $nginx->websocket($path, tls => $tls, headers => \%alice, @_) };

    my $socket = $open->(after => frame(FIN | TEXT, echo('early')));
    is($socket->pull, '"early"', "$over: a frame that came with the handshake");

    for my $size (125, 126, 65535, 65536, $limit) {
        my $filler = 'x' x ($size - length echo(''));
        ok($socket->send(echo($filler))->pull eq qq{"$filler"}, "$over: a message of $size bytes");
    }

    my $wide = $text x 30_000;
    ok($socket->send(echo($wide))->pull eq qq{"$wide"}, "$over: characters across pieces");

    $socket->write($_), sleep 0.002 for split //, frame(FIN | TEXT, echo($text));
    is($socket->pull, qq{"$text"}, "$over: a frame that comes byte by byte");

    $socket->write(join '', frame(TEXT, ''), (map { frame(0, $_) } split //, echo($text)),
        frame(FIN | PONG, 'unasked'), frame(FIN | PING, "\xff" x 125));
    is_deeply([ $socket->next_frame ], [ FIN | PONG, "\xff" x 125 ], "$over: a ping among fragments");
    is($socket->write(frame(FIN, ''))->pull, qq{"$text"}, "$over: fragments of one byte, and of none");

    $socket->write(join '', map { frame(FIN | TEXT, echo($_)) . frame(FIN | TEXT, qq{["pull",$_]}) }
            $socket->{calls} + 1 .. 2000);
    is_deeply([ map { $socket->message } $socket->{calls} + 1 .. 2000 ],
        [ map { qq{["resolve",$_,"$_"]} } $socket->{calls} + 1 .. 2000 ],
        "$over: many calls in one write");

    for (
        [ 'a Close', closing(1000, $text), 1000 ],
        [ "an application's Close", closing(4999), 4999 ],
        [ 'a Close with no code', frame(FIN | CLOSE, ''), 1005 ],
        [ 'a Close inside a message', frame(TEXT, '[') . closing(1001), 1001 ],
        [ 'frames after a Close', closing(1000) . frame(FIN | PING, '') . closing(3000), 1000 ],
        [ 'a Close of one byte', frame(FIN | CLOSE, 'x'), 1002 ],
        [ 'a reserved code', closing(1006), 1002 ],
        [ 'a reason that is not UTF-8', closing(1000, "\xff"), 1007 ],
        [ 'no mask', "\x81\x01x", 1002 ],
        [ 'a reserved bit', frame(FIN | 0x40 | TEXT, 'x'), 1002 ],
        [ 'a reserved opcode', frame(FIN | 3, ''), 1002 ],
        [ 'a long ping', frame(FIN | PING, 'x' x 126), 1002 ],
        [ 'a fragmented ping', frame(PING, ''), 1002 ],
        [ 'a stray continuation', frame(FIN, 'x'), 1002 ],
        [ 'a message inside a message', frame(TEXT, '[') . frame(FIN | TEXT, 'x'), 1002 ],
        [ 'a binary message', frame(FIN | BINARY, 'x'), 1003 ],
        [ 'a surrogate, before the end', frame(TEXT, "\xed\xa0"), 1007 ],
        [ 'half a character', frame(FIN | TEXT, "\xe2\x82"), 1007 ],
        [ 'a length over the limit', pack('CCQ>', FIN | TEXT, 0xff, $limit + 1), 1009 ],
        [ 'a whole message over it', frame(FIN | TEXT, 'x' x ($limit + 1)), 1009 ],
        [ 'fragments over it', frame(TEXT, 'x' x $limit) . frame(FIN, 'x'), 1009 ],
    ) {
        my ($name, $bytes, $code) = @$_;
        my $client = $open->()->write($bytes);
        is($client->close_code . $client->take_rest, $code, "$over: $name");
    }

    $socket->send('not JSON');
    like($socket->message, qr/^\["abort"/, "$over: an abort arrives");
    is($socket->close_code, 1008, "$over: before its Close");
    is($socket->write(closing(1008))->take_rest, '', "$over: whose answer ends the connection");
}

is_deeply([ $idle->next_frame ], [ FIN | PING, '' ], 'an idle socket is pinged by default');
cmp_ok(time - $idle_since, '>', 24.5, 'after 25 s');
$idle->close;

$nginx->stop;
done_testing;
