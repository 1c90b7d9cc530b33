# Each kind of case in the Autobahn suite, by its section there, with a stand-in for cosd that shows
# what the module passes on. t/autobahn runs the suite itself.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Cos::Client;
use Cos::Nginx;
use Cos::Peer;
use Cos::Util;

my $peer = Cos::Peer->new;
my $nginx = Cos::Nginx->new("location / { cos_pass $peer->{address}; }")->start;

sub connected { $peer->websocket($nginx, '/rpc', @_) }

sub closing { frame(FIN | CLOSE, pack 'na*', $_[0], $_[1] // '') }

sub fragments {
    my ($text, $size) = @_;
    my $first = TEXT;
    my @frames = map { my $frame = frame($first, $_); $first = 0; $frame } unpack "(a$size)*", $text;
    return join '', @frames, frame(FIN | $first, '');
}

my $socket = connected;

sub passes {
    my ($name, $text, @writes) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    $socket->write($_) for @writes ? @writes : frame(FIN | TEXT, $text);
    my $got = $peer->message;
    length $got ? $peer->stream(\(my $rest = $got), PATIENCE) : $peer->send(MESSAGE => '');
    ok($got eq $text && $socket->message eq $text, $name);
}

# cosd gets the whole message that came before $bytes, and none after. The client gets only a Close.
sub ends {
    my ($name, $bytes, $code, @options) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    my $client = connected(@options)->write(frame(FIN | TEXT, 'before') . $bytes);
    my ($first, $payload) = $client->next_frame;
    my @messages;
    while (my ($type, $piece) = $peer->next) {
        last if $type eq 'CLOSE';
        push @messages, $piece if $type eq 'MESSAGE';
    }
    is_deeply([ $first, unpack('n', $payload), $client->take_rest, @messages ],
        [ FIN | CLOSE, $code, '', 'before' ], $name);
}

my $after = frame(FIN | PING, '') . frame(FIN | TEXT, 'after');

passes("1: $_ bytes", '*' x $_) for 0, 125 .. 128, 65535, 65536;
passes('1: in writes of 997 bytes', '*' x 65536, unpack '(a997)*', frame(FIN | TEXT, '*' x 65536));

for my $payloads ([''], ['text'], ["\x00\xff\xfe"], [ "\xfe" x 125 ], [ 'a' .. 'j' ]) {
    my $bytes = join '', frame(FIN | PONG, ''), map { frame(FIN | PING, $_) } @$payloads;
    for my $size (length $bytes, 1) {
        $socket->write($_) for unpack "(a$size)*", $bytes;
        is_deeply([ map { $socket->next_frame } @$payloads ], [ map { (FIN | PONG, $_) } @$payloads ],
            '2: ' . @$payloads . " pings after an unasked pong, in writes of $size");
    }
}

passes('5: a fragment for each byte', 'fragments', fragments('fragments', 1));
passes('5: empty fragments alone', '', frame(TEXT, ''), frame(0, ''), frame(FIN, ''));
passes('5: a pong among fragments', 'ab', frame(TEXT, 'a'), frame(FIN | PONG, 'x'), frame(FIN, 'b'));
$socket->write(frame(TEXT, 'a') . frame(FIN | PING, 'x'));
is_deeply([ $socket->next_frame ], [ FIN | PONG, 'x' ], '5: a ping is answered inside a message');
passes('5: which goes on', 'ab', frame(FIN, 'b'));

# The first and last of each length, those beside the surrogates, and noncharacters.
for (qw(00 7f c280 dfbf e0a080 efbfbf f0908080 f48fbfbf ed9fbf ee8080 efbfbd efbfbe f09fbfbe efbbbf)) {
    my $text = pack 'H*', $_;
    passes("6: $_", $text);
    passes("6: $_ in fragments", $text, fragments($text, 1));
}

passes("9: 100,000 bytes in fragments of $_", 'x' x 100_000, fragments('x' x 100_000, $_))
    for 64, 1300, 65536;

for my $bits (1 .. 7) {
    ends("3: reserved bits $bits on opcode $_", frame(FIN | $bits << 4 | $_, '') . $after, 1002)
        for TEXT, PING, CLOSE;
}

for my $opcode (3 .. 7, 11 .. 15) {
    ends("4: opcode $opcode with '$_'", frame(FIN | $opcode, $_) . $after, 1002) for '', 'payload';
}

ends('5: a fragmented pong', frame(PONG, 'a') . frame(FIN, 'b') . $after, 1002);
ends('5: a fragmented Close', frame(CLOSE, pack 'n', 1000) . frame(FIN, '') . $after, 1002);
ends("5: a continuation of nothing, with FIN $_", frame($_, 'x') . $after, 1002) for 0, FIN;
ends('5: two first fragments', frame(TEXT, 'a') x 2 . frame(FIN, 'b'), 1002);

# Stray and impossible bytes, missing ones, overlong forms, surrogates, and what is above U+10FFFF.
for (
    qw(80 bf c28080 fe ff c220 e0a020 f0908020 c080 c0af c1bf e080af e09fbf f08080af f08fbfbf),
    qw(eda080 edbfbf eda080edb080 f4908080 f5808080 f7bfbfbf f888808080 fc8480808080)
) {
    my $text = 'valid so far ' . pack 'H*', $_;
    ends("6: $_", frame(FIN | TEXT, $text) . $after, 1007);
    ends("6: $_ in fragments", fragments($text, 1) . $after, 1007);
    ends("6: $_ before its frame has ended", substr(frame(FIN | TEXT, "${text}x"), 0, -1), 1007);
}
ends("6: a message that ends with $_", frame(FIN | TEXT, pack 'H*', $_), 1007) for qw(c2 e0a0 f09080);

ends("7: code $_", closing($_) . $after . closing(4000), $_)
    for 1000 .. 1003, 1007 .. 1011, 3000, 3999, 4000, 4999;
ends("7: code $_", closing($_) . $after, 1002)
    for 0, 999, 1004 .. 1006, 1015, 1016, 1100, 2000, 2999, 5000, 65535;
ends('7: the longest reason', closing(1000, '*' x 123), 1000);
ends('7: a longer one', closing(1000, '*' x 124), 1002);
ends('7: a message that goes on after a Close', frame(TEXT, 'a') . closing(1000) . frame(FIN, 'b'), 1000);

ends('1, 9: a binary message in fragments', frame(BINARY, 'a') . frame(FIN, 'b'), 1003);
ends('12, 13: a compressed message, after an offer that was not taken up',
    frame(FIN | 0x40 | TEXT, "\xf2\x48\xcd\xc9\xc9\x07\x00"), 1002,
    headers => { 'Sec-WebSocket-Extensions' => 'permessage-deflate; client_max_window_bits' });

$socket->close;
$nginx->stop;
done_testing;
