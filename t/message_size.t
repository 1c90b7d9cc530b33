# cos_max_message_size, beside cosd's own limit.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Cos::Client;
use Cos::Daemon;
use Cos::Nginx;

my $cosd = Cos::Daemon->new(COS_MAX_MESSAGE => '16k')->start;
my $pass = "cos_pass $cosd->{address};";

my $nginx = Cos::Nginx->new(<<"END", 'cos_max_message_size 2k;')->start;
    location /inherited/ { $pass }
    location /own/ { cos_max_message_size 4k; $pass }
    location /off/ { cos_max_message_size 0; $pass }
    location /higher/ { cos_max_message_size 1m; $pass }
END

my %alice = $cosd->bearer('alice');
my $id = $cosd->push_gadget;
my $overhead = length '["push",["pipeline",0,["echo"],[""]]]';

for ([ inherited => 2048 ], [ own => 4096 ], [ off => 16384 ], [ higher => 16384 ]) {
    my ($location, $limit) = @$_;
    my $socket = $nginx->websocket("/$location/g/$id/rpc", headers => \%alice);
    my $text = '"' . 'x' x ($limit - $overhead) . '"';
    ok($socket->call(echo => $text) eq $text, "$location: $limit bytes pass");
    $socket->write(pack 'CCn', FIN | TEXT, 0xfe, $limit + 1);
    is($socket->close_code, 1009, "$location: one more is refused before it is sent");
    like($socket->{reason}, qr/cos_max_message_size/, "$location: with the cause");
}

my $socket = $nginx->websocket("/inherited/g/$id/rpc", headers => \%alice);
is(length $socket->call(repeat => '"x",8000'), 8002, 'a reply may be larger');
$socket->close;

$socket = $nginx->websocket('/inherited/api', headers => \%alice);
is($socket->send('x' x 2049)->close_code, 1009, 'the limit holds on /api too');
$socket->close;

$nginx->stop;
done_testing;
