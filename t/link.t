# The link, frame by frame: what the module sends, and what it does with a peer that misbehaves.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Cos::Client;
use Cos::Nginx;
use Cos::Peer;

my ($peer, $spare) = map { Cos::Peer->new } 1, 2;

my $nginx = Cos::Nginx->new(<<"END", 'cos_link_timeout 1h;')->start;
    large_client_header_buffers 4 64k;
    location /cos/ { cos_pass $peer->{address}; }
    location /hasty/ { cos_pass $peer->{address}; cos_read_timeout 200ms; }
    location /two/ { cos_pass $peer->{address} $spare->{address}; }
END

sub get { $nginx->connect->request('GET /cos/x', @_) }

# Greeting.

my $client = get();
is_deeply($peer->accept, { min => 1, max => 1 }, 'HELLO names the versions');
ok(!$peer->next(0.1), 'and nothing follows until it is answered');
$peer->send(HELLO => fields(error => 'too old'), 0)->await_hang_up;
is($client->response->{status}, 503, 'a refused link is a 503');
like($nginx->log, qr/refused the link: too old/, 'whose cause is logged');

$client = get();
$peer->accept;
$peer->send(HELLO => fields(version => 2), 0)->await_hang_up;
is($client->response->{status}, 503, 'so is a version that was not offered');

# OPEN.

$client = $nginx->connect->request('PUT /cos/a%20b/../c%3F?x=%20', headers => { 'X-Mixed' => 'Aa' });
is_deeply(
    $peer->open,
    {
        method => 'PUT', path => '/c?', query => 'x=%20', base => '/cos', origin => $nginx->origin,
        address => '127.0.0.1', 'header:host' => "127.0.0.1:$nginx->{port}", 'header:x-mixed' => 'Aa'
    },
    'OPEN has these fields, and no identity, body or upgrade'
);
$client->close;
is($peer->close_code, 1006, 'a client that leaves ends its channel');

is(get(headers => { map { ("X-$_" => 'x' x 30_000) } 1 .. 3 })->response->{status},
    431, 'headers that do not fit a frame are refused');

# What is harmless is skipped.

$client = get();
$peer->open;
$peer->send(200 => 'new')->send(200 => 'new', 0)->send(MESSAGE => 'late', 999)->send(PING => '', 0);
is($peer->expect('PONG'), '', 'PING is answered');
$peer->write($_) for split //,
    $peer->frame(REPLY => fields(new => 1, status => 200)) . $peer->frame(MESSAGE => 'whole');
$peer->close;
is($client->response->{body}, 'whole', 'unknown types, channels and fields are skipped');

# A bad reply costs its request.

for (
    [ 'no status', fields(user => 'alice') ],
    [ 'a status of 600', fields(status => 600) ],
    [ 'a 101 that nobody asked for', fields(status => 101, 'max-message' => 1) ],
    [ 'a line break in a header', fields(status => 200, 'header:a' => "b\r\nInjected: 1") ],
    [ 'a colon in its name', fields(status => 200, 'header:Injected: 1' => 'b') ],
    [ 'a field cut short', fields(status => 200) . "\0\0\0\x09a" ],
    [ 'an unknown page', fields(status => 200, page => 'new') ],
    [ 'a shell for no gadget', fields(status => 200, page => 'shell') ],
) {
    $client = get();
    $peer->open;
    $peer->send(REPLY => $_->[1]);
    is($client->response->{status}, 502, $_->[0]);
}

$client = $nginx->connect->handshake('/cos/x');
$peer->open;
$peer->reply(status => 101);
is($client->response->{status}, 502, 'a 101 with no limit');

# A bad frame costs the link.

for (
    [ 'too long a frame', sub { $peer->write(pack 'NCN', PIECE + 1, 7, 1) } ],
    [ 'a second reply', sub { $peer->reply(status => 200) } ],
    [ 'a short CREDIT', sub { $peer->send(CREDIT => "\1") } ],
    [ 'unearned credit', sub { $peer->send(CREDIT => pack 'N', 1) } ],
    [ 'a short CLOSE', sub { $peer->send(CLOSE => "\3") } ],
    [ 'data without credit', sub { $peer->{link}->offer($peer->frame(PART => 'x' x PIECE) x 40, 5) } ],
    [ 'data before a reply', sub { $client = get(); $peer->open; $peer->send(MESSAGE => 'x') } ],
) {
    my $socket = $peer->websocket($nginx, '/cos/x');
    $_->[1]->();
    $peer->await_hang_up;
    is($socket->close_code, 1012, $_->[0]);
}

# The deadline.

$client = $nginx->connect->request('GET /hasty/x');
$peer->open;
is($client->response->{status}, 504, 'no reply in time is a 504');
is($peer->close_code, 1006, 'and the channel is ended');

# Failing over.

$client = $nginx->connect->request('GET /two/x');
$peer->open;
ok(!$spare->called_within(0), 'the first address is preferred');
$peer->hang_up;
$spare->open;
$spare->reply(status => 204)->close;
is($client->response->{status}, 204, 'a GET that was lost goes to the next');

$client = $nginx->connect->request('POST /two/x', body => 'once');
$peer->open;
$peer->hang_up;
is($client->response->{status}, 503, 'a POST that may have been acted on does not');

$client = $nginx->connect->request('POST /two/x', body => 'once');
$peer->accept;
$peer->hang_up;
$spare->open;
is($spare->message, 'once', 'but one that was never sent does');
$client->close;

# Messages.

my $socket = $peer->websocket($nginx, '/cos/x');
$socket->send('one');
is_deeply([ ($peer->next)[ 0, 1 ] ], [ MESSAGE => 'one' ], 'a small message is one piece');
$socket->write(substr frame(FIN | TEXT, 'abcdef'), 0, -3);
is($peer->expect('PART'), 'abc', 'a message is passed on before its end has come');

$peer->send(MESSAGE => 'one')->send(PART => "\xc3")->send(PART => "\xa9")->send(MESSAGE => '');
is_deeply(
    [ map { [ $socket->next_frame ] } 1 .. 4 ],
    [ [ FIN | TEXT, 'one' ], [ TEXT, "\xc3" ], [ 0, "\xa9" ], [ FIN, '' ] ],
    'each piece is one frame'
);

$peer->send(MESSAGE => 'last')->close(4403, "\xc3\xa9" x 100);
is($socket->message, 'last', 'what was sent before CLOSE arrives');
is($socket->close_code, 4403, 'then its code');
is($socket->{reason}, "\xc3\xa9" x 61, 'and as many whole characters of its reason as fit');
is($socket->take_rest, '', 'a client that does not answer the Close is let go');

$client = $nginx->connect->handshake('/cos/x');
$peer->open;
$peer->write($peer->frame(REPLY => fields(status => 101, 'max-message' => 9))
        . $peer->frame(MESSAGE => 'early') . $peer->frame(CLOSE => pack 'n', 1005));
$client->head;
is($client->message, 'early', 'a message may come with the reply');
is($client->close_code, 1011, 'a code that is not for the wire is replaced');
$client->close;

for ([ frame(FIN | CLOSE, pack 'n', 4000), 4000 ], [ frame(FIN | BINARY, ''), 1003 ], [ '', 1006 ]) {
    $peer->websocket($nginx, '/cos/x')->write($_->[0])->close;
    is($peer->close_code, $_->[1], "cosd hears of a close with $_->[1]");
}

$nginx->stop;
done_testing;
