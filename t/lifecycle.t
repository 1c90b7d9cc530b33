# cosd goes and comes back, clients fall silent, and nginx reloads.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Cos::Client;
use Cos::Daemon;
use Cos::Nginx;
use Cos::Util;

my $cosd = Cos::Daemon->new;
my $spare = Cos::Daemon->new(COS_REDIS => $cosd->{env}{COS_REDIS});

my $nginx = Cos::Nginx->new(<<"END")->start;
    location / { cos_pass $cosd->{address}; }
    location /two/ { cos_pass $spare->{address} $cosd->{address}; }
    location /beat/ { cos_pass $cosd->{address}; cos_ping_interval 1s; }
END

sub health { $nginx->request('GET ' . ($_[0] // '') . '/healthz')->{status} }

# Down and back.

my $page = $nginx->request('GET /g/x', headers => { Accept => 'text/html' });
is($page->{status}, 503, 'nginx starts without cosd');
like($page->{body}, qr{<h1>Temporarily unavailable</h1>\n<p>.*\(cosd\) is not running}, 'says so');
ok($page->{'retry-after'} && $page->{refresh}, 'and has the page try again');
is($nginx->connect->handshake('/api')->head->{status}, 503, 'an upgrade is refused too');
is($nginx->request('GET /frame')->{status}, 200, "the module's own files are still served");
is(scalar(() = $nginx->log =~ /cannot be reached/g), 1, 'the outage is logged once');

$cosd->start;
is(health(), 200, 'the first request after it starts is served');
is(health('/two'), 200, 'an address that is down is passed over');

my %alice = $cosd->bearer('alice');
my $id = $cosd->push_gadget;

sub gadget { $nginx->websocket(($_[0] // '') . "/g/$id/rpc", headers => \%alice, tls => $_[1]) }

my $socket = gadget();
$cosd->stop('KILL');
is($socket->close_code, 1012, 'when cosd dies, sockets are told to connect again');
is(health(), 503, 'and requests are refused');
$socket->close;

$cosd->start;
is(gadget()->call(echo => 1), 1, 'until it is back');

# The heartbeat.

my ($alive, $dead) = map { gadget('/beat') } 1, 2;
for (1 .. 3) {
    is_deeply([ $alive->next_frame ], [ FIN | PING, '' ], "ping $_");
    $alive->write(frame(FIN | PONG, ''));
}
is($alive->call(echo => 2), 2, 'a client that answers stays');
is($dead->take_rest, "\x89\0", 'one that does not is dropped in place of the second ping');
$alive->close;

# Reloading.

my ($worker) = $nginx->workers;
my @polite = map { gadget('', $_) } 0, 1;
my $mute = gadget();
my @stuck = map { gadget('', $_) } 0, 1;
$_->send('["push",["pipeline",0,["repeat"],["x",4000000]]]')->send('["pull",1]')->more for @stuck;

# This one's handshake is finished only after the reload.
my $late = $nginx->connect->write('GET /api');
health();

$nginx->reload;
for (@polite) {
    is($_->close_code, 1001, 'a reload closes sockets with 1001');
    is($_->write(frame(FIN | CLOSE, pack 'n', 1001))->take_rest, '', 'and cleanly');
}

is($late->handshake('', method => '')->head->{status}, 101, 'an old worker finishes a handshake');
is($late->close_code, 1001, 'and closes that too');

ok($nginx->await_log(qr/worker process $worker exited with code 0/),
    'clients that do not answer or read do not keep it');
is(gadget()->call(echo => 3), 3, 'the new worker serves');

$nginx->stop;

# A cosd that is there but silent.

$spare->start;

$nginx = Cos::Nginx->new(<<"END", 'cos_link_timeout 2s;')->start;
    location / { cos_pass $spare->{address}; }
    location /two/ { cos_pass $spare->{address} $cosd->{address}; }
END

$socket = $nginx->websocket('/api');
ok($socket->quiet_for(2.5), 'an idle link stays up');

$spare->signal('STOP');
my @waiting = map { $nginx->connect->request("GET $_/healthz") } '', '/two';
is($waiting[0]->response->{status}, 503, 'a request to a silent cosd gets 503');
is($waiting[1]->response->{status}, 200, 'or goes to the next address');
is($socket->close_code, 1012, 'and its sockets are closed');
is(health(), 503, 'later requests are refused');
$socket->close;

$spare->signal('CONT');
ok($nginx->await_log(qr/cosd at \S+ is back/), 'the link comes back with no request to cause it');
is(health(), 200, 'and serves');

$nginx->stop;
done_testing;
