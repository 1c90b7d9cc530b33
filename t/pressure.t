# Back-pressure: whoever is slow holds back their own channel, and not for ever.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Digest::SHA qw(sha1_hex);

use Cos::Client;
use Cos::Nginx;
use Cos::Peer;
use Cos::Util;

my $peer = Cos::Peer->new;

my $nginx = Cos::Nginx->new(<<"END", 'cos_link_timeout 1h;')->start;
    location / { cos_pass $peer->{address}; }
    location /strict/ { cos_pass $peer->{address}; send_timeout 300ms; }
    location /beat/ { cos_pass $peer->{address}; cos_ping_interval 500ms; }
END

my $large = join '', map { sha1_hex($_) } 1 .. 50_000;

# The window, and what the sockets' small buffers hold.
my $in_flight = 3 * WINDOW;

# Lets the client read while the peer sends the rest.
sub drain {
    my ($client, $rest) = @_;
    wait_for('the rest', sub {
        1 while $client->fill(0.005);
        $peer->stream($rest, 0);
        !length $$rest;
    });
}

for my $tls (0, 1) {
    my $over = $tls ? 'TLS' : 'TCP';

    my $other = $peer->websocket($nginx, '/x', tls => $tls);
    my $other_channel = $peer->{channel};

    my $socket = $peer->websocket($nginx, '/x', tls => $tls);
    $peer->stream(\(my $rest = $large), 0.3);
    cmp_ok(length($large) - length $rest, '<', $in_flight, "$over: no reading, no credit");
    $peer->send(MESSAGE => 'free', $other_channel);
    is($other->message, 'free', "$over: while others go on");
    drain($socket, \$rest);
    ok($socket->message eq $large, "$over: and the message arrives whole");

    my $frame = frame(FIN | TEXT, $large);
    $rest = $socket->offer($frame, 0.3);
    cmp_ok(length($frame) - length $rest, '<', $in_flight, "$over: no credit, no reading");
    my $got = '';
    wait_for('the message', sub {
        $rest = $socket->offer($rest, 0);
        while (my (undef, $piece) = $peer->next(0.005)) {
            $got .= $piece;
            $peer->send(CREDIT => pack 'N', 9 + length $piece);
        }
        length $got >= length $large;
    });
    ok($got eq $large, "$over: and with credit it goes on");

    my $pings = frame(FIN | PING, 'x' x 125) x 30_000;
    $rest = $socket->offer($pings, 0.3);
    cmp_ok(length($pings) - length $rest, '<', 2 * $in_flight, "$over: pongs do not pile up");
    wait_for('the pings', sub { 1 while $socket->fill(0); ($rest = $socket->offer($rest, 0)) eq '' });
    ok($socket->take(127 * 30_000) eq ("\x8a\x7d" . 'x' x 125) x 30_000, "$over: or get lost");

    my $client = $nginx->connect($tls)->request('GET /x');
    $peer->open;
    $peer->reply(status => 200)->stream(\($rest = $large), 0.3);
    cmp_ok(length($large) - length $rest, '<', $in_flight, "$over: a download waits too");
    drain($client, \$rest);
    $peer->close;
    ok($client->response->{body} eq $large, "$over: and arrives whole");

    $socket = $peer->websocket($nginx, '/strict/x', tls => $tls);
    eval { $peer->stream(\($rest = $large)) };
    like($@, qr/^CLOSE came/, "$over: send_timeout ends a socket that is not read");

    $client = $nginx->connect($tls)->request('GET /strict/x');
    $peer->open;
    eval { $peer->reply(status => 200)->stream(\($rest = $large)) };
    like($@, qr/^CLOSE came/, "$over: and a download");
}

for ([ 'leaves', 'KILL', '/x' ], [ 'stops reading', 'STOP', '/strict/x' ]) {
    my ($what, $signal, $path) = @$_;
    my $curl = $nginx->curl($path);
    $peer->open;
    kill $signal => $nginx->{curl_pid};
    eval { $peer->reply(status => 200)->stream(\(my $rest = $large)) };
    like($@, qr/^CLOSE came/, "HTTP/2: a client that $what ends its channel");
    kill KILL => $nginx->{curl_pid};
    $curl->();
}

# An empty message is 6 bytes from the client, but costs 9.

my $socket = $peer->websocket($nginx, '/beat/x')->write(frame(FIN | TEXT, '') x 40_000);
my $allowed = int(WINDOW / 9) + 1;
my $count = 0;
$count++ while $peer->next($count < $allowed ? PATIENCE : 1.2);
is($count, $allowed, 'credit is kept to, even in the middle of a read');
$peer->send(CREDIT => pack 'N', WINDOW);
$peer->expect('MESSAGE'), $count++ while $count < 40_000;
is($peer->close_code, 1006, 'a client is not taken for dead until it is read again');

# 64 MiB in all, while the peer reads nothing.

my @uploads = map { $nginx->connect->request('POST /x', body => 'x' x WINDOW) } 1 .. 270;
my $refused = wait_for('an answer', sub { (grep { !$_->quiet_for(0) } @uploads)[0] });
is($refused->response->{status}, 503, 'a link that is not read takes no more requests');
$_->close for @uploads;

$nginx->stop;
done_testing;
