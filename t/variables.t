# The module's variables, in access logs.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use JSON::PP;

use Cos::Client;
use Cos::Daemon;
use Cos::Nginx;
use Cos::Util;

my @names = qw(user gadget messages_received messages_sent close_code close_reason);
my $plain = join '|', map { "\$cos_$_" } @names;
my $json = join ',', map { qq{"\$cos_$_"} } @names;

my $cosd = Cos::Daemon->new->start;

my $nginx = Cos::Nginx->new(<<"END", <<"END_HTTP")->start;
    access_log default.log default;
    access_log json.log json;
    access_log none.log none;
    if (\$cos_user) { return 500; }
    location / { cos_identity \$http_x_user; cos_pass $cosd->{address}; }
    location /other { return 204; }
END
    log_format default '$plain';
    log_format json escape=json '[$json]';
    log_format none escape=none '$plain';
END_HTTP

my $id = $cosd->push_gadget;
my %alice = (headers => { 'X-User' => 'alice' });
my $count = 0;

sub line {
    my @lines = split /\n/, read_file("$nginx->{dir}/$_[0].log");
    return $lines[ $count - 1 ];
}

sub logged {
    $count++;
    wait_for('a line in the log', sub { defined line('none') });
    return line('default');
}

sub open_socket { $nginx->websocket("/g/$id/rpc", %alice) }

sub say_goodbye { $_[0]->write(frame(FIN | CLOSE, $_[1]))->take_rest; $_[0]->close }

$nginx->request('GET /other');
is(logged(), '-|-|-|-|-|-', 'all are empty outside cos_pass');

$nginx->request("GET /g/$id");
is(logged(), '-|-|-|-|-|-', 'and for a stranger');

$nginx->request("GET /g/$id", %alice);
is(logged(), "alice|$id|-|-|-|-", 'a page has a user and a gadget');

$nginx->request("GET /g/$id", headers => { 'X-User' => 'b"ob' });
is(logged(), 'b\x22ob|-|-|-|-|-', 'a refusal has its user');

my $socket = open_socket;
$socket->call(echo => '"' . 'x' x 200_000 . '"');
$socket->write(frame(FIN | PING, ''))->next_frame;
$socket->call(echo => 1);
say_goodbye($socket, pack 'na*', 1000, 'done');
is(logged(), "alice|$id|4|2|1000|done", 'whole messages are counted, and not pings');

say_goodbye(open_socket, pack 'na*', 4000, qq{a"\n\e[2J\xc3\xa9});
is(logged(), "alice|$id|0|0|4000|a\\x22  [2J\\xC3\\xA9", "a client's reason stays text");
is(decode_json(line('json'))->[5], qq{a"  [2J\xe9}, 'in JSON too');
is(line('none'), qq{alice|$id|0|0|4000|a"  [2J\xc3\xa9}, 'and is one line with no escaping');

say_goodbye(open_socket, '');
is(logged(), "alice|$id|0|0|1005|-", 'a Close with no code');

open_socket->close;
is(logged(), "alice|$id|0|0|1006|-", 'no Close');

$socket = open_socket->send('not JSON');
$socket->close_code;
say_goodbye($socket, pack 'n', 1000);
is(logged(), "alice|$id|1|1|1008|" . $socket->{reason} =~ s/"/\\x22/gr, 'the first Close counts');

$socket = open_socket;
$nginx->reload;
$socket->close_code;
$socket->close;
is(logged(), "alice|$id|0|0|1001|nginx is reloading or stopping", 'a reload');

$nginx->stop;
done_testing;
