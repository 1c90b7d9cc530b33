# The link over TCP, and several daemons.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use IO::Socket::INET;
use IO::Socket::SSL;

use Cos::Daemon;
use Cos::Nginx;
use Cos::Peer;
use Cos::Util;

my $dir = temp_dir();
my $key = '0123456789abcdef' x 4;
write_file("$dir/key", "$key\n");
write_file("$dir/crlf", "$key\r\n");
write_file("$dir/other", scalar reverse $key);
write_file("$dir/short", "secret\n");

for (
    [ 'cos_pass 127.0.0.1:1;', '', qr/127.0.0.1:1 needs "cos_link_key"/ ],
    [ 'cos_pass 127.0.0.1;', "cos_link_key $dir/key;", qr/must be "unix:PATH" or "HOST:PORT"/ ],
    [ 'cos_pass http://127.0.0.1:1;', "cos_link_key $dir/key;", qr/must be "unix:PATH" or/ ],
    [ '', "cos_link_key $dir/short;", qr/must be 32 to 1024 random characters/ ],
    [ '', "cos_link_key $dir/none;", qr/cannot read the link key/ ],
) {
    my ($location, $http, $expected) = @$_;
    like(Cos::Nginx->new("location / { $location }", $http)->check, $expected, "nginx -t: $expected");
}

my @listeners = map { IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 4) } 1 .. 4;
my ($first, $second, $stranger, $false) = map { '127.0.0.1:' . $_->sockport } @listeners;
my $impostor = pop @listeners;
@listeners = ();

for (
    [ { COS_LISTEN => $first }, qr/together with COS_LINK_KEY_FILE/ ],
    [ { COS_LISTEN => $first, COS_LINK_KEY_FILE => "$dir/short" }, qr/32 to 1024 random/ ],
) {
    my ($settings, $expected) = @$_;
    my %env = (COS_DATA => $dir, COS_REDIS => "unix:$dir/none", %$settings);
    my ($text, $status) = output(\%env, ROOT . '/build/bin/cosd');
    ok($status && $text =~ $expected, "cosd does not start: $expected") or diag $text;
}

my $cosd = Cos::Daemon->new(COS_LISTEN => $first, COS_LINK_KEY_FILE => "$dir/key")->start;
my ($spare, $other) = map {
    Cos::Daemon->new(COS_LISTEN => $_->[0], COS_LINK_KEY_FILE => "$dir/$_->[1]",
        COS_REDIS => $cosd->{env}{COS_REDIS})->start
} [ $second, 'crlf' ], [ $stranger, 'other' ];

my $http = "cos_link_key $dir/key; cos_identity alice;";
my $nginx = Cos::Nginx->new(<<"END", "$http cos_link_timeout 1h;")->start;
    location / { cos_pass $first; }
    location /two/ { cos_pass $first $second; }
    location /stranger/ { cos_pass $stranger; }
    location /false/ { cos_pass $false; }
END

my $id = $cosd->push_gadget;
my $socket = $nginx->websocket("/two/g/$id/rpc");
my $large = '"' . 'x' x (3 << 20) . '"';
ok($socket->call(echo => $large) eq $large, 'a large message goes both ways');

# Whether bytes are stuck in the socket that /proc/net/tcp lists as $from and $to.
sub stuck {
    my ($from, $to) = @_;
    return grep { hex > 1 << 16 } read_file('/proc/net/tcp') =~ /:$from \w+:$to 01 (\w+):/g;
}

my $port = sprintf '%04X', $first =~ /:(\d+)/;
my @crowd = map { $nginx->websocket("/g/$id/rpc") } 1 .. 48;
my $text = 'y' x 200_000;

my ($worker) = $nginx->workers;
$cosd->signal('STOP');
$_->send('["push",["pipeline",0,["repeat"],["y",200000]]]')->send('["pull",1]') for @crowd;
$nginx->request('GET /frame');
kill STOP => $worker;
$cosd->signal('CONT');
wait_for('a full link', sub { stuck($port, '\w+') });
kill CONT => $worker;
is(scalar(grep { $_->message eq qq{["resolve",1,"$text"]} } @crowd), 48, 'a full link loses nothing');

$cosd->signal('STOP');
$_->send(qq{["push",["pipeline",0,["echo"],["$text"]]]})->send('["pull",2]') for @crowd;
wait_for('a full link', sub { stuck('\w+', $port) });
$cosd->signal('CONT');
is(scalar(grep { $_->message eq qq{["resolve",2,"$text"]} } @crowd), 48, 'in either direction');
$_->close for @crowd;

is($nginx->request('GET /stranger/healthz')->{status}, 503, 'another key makes no link');
like($nginx->log, qr/\Q$stranger\E failed the TLS handshake/, 'nginx says so');
ok(wait_for('a complaint', sub { read_file("$other->{dir}/cosd.log") =~ /same key/ }), 'and cosd');

my $plain = Cos::Stream->new(IO::Socket::INET->new($first));
$plain->write(Cos::Peer->frame(HELLO => fields(min => 1, max => 1), 0));
unlike($plain->take_rest, qr/version/, 'cosd hangs up on plain TCP');
ok(!IO::Socket::SSL->new(PeerAddr => $first, SSL_verify_mode => SSL_VERIFY_NONE, SSL_ca => []),
    'and on TLS without the key');

my $client = $nginx->connect->request('GET /false/healthz');
my $link = Cos::Stream->new(scalar $impostor->accept);
is($link->take(1), "\x16", 'nginx begins with a TLS handshake');
$link->write(Cos::Peer->frame(HELLO => fields(version => 1), 0));
unlike($link->take_rest, qr/healthz|alice/, 'tells a plain peer nothing');
is($client->response->{status}, 503, 'and does not take it for cosd');

$client = $nginx->connect->request('GET /false/healthz');
my $certificate = Cos::Nginx::certificate();
ok(!IO::Socket::SSL->start_SSL(scalar $impostor->accept, SSL_server => 1,
    SSL_cert_file => "$certificate/cert", SSL_key_file => "$certificate/key"),
    'nor does a certificate stand in for the key');
is($client->response->{status}, 503, 'so that request fails too');

my $hasty = Cos::Nginx->new("location / { cos_pass $false; }", "$http cos_link_timeout 200ms;");
is($hasty->start->request('GET /healthz')->{status}, 503, 'a handshake that stalls is given up');
$hasty->stop;

$cosd->stop;
is($socket->close_code, 1001, 'sockets close when their daemon stops');
$socket->close;
is($nginx->request('POST /two/api', body => '["push",1]')->{status}, 200,
    'a POST goes to the next, since the first never had it');
$socket = $nginx->websocket("/two/g/$id/rpc");
is($socket->call(echo => 1), 1, 'and the gadget runs there');
$socket->close;
is($nginx->request('GET /healthz')->{status}, 503, 'a location with no other is down');
$cosd->start;
is($nginx->request('GET /healthz')->{status}, 200, 'until its daemon is back');

$nginx->stop;
done_testing;
