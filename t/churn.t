# Clients come and go at any moment, across reloads and deaths of cosd. Nothing may be mixed up,
# left behind or freed twice.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Cos::Client;
use Cos::Daemon;
use Cos::Nginx;
use Cos::Util;

srand 1;

my $cosd = Cos::Daemon->new->start;
my $nginx = Cos::Nginx->new("location / { cos_pass $cosd->{address}; }")->start;

my %alice = (headers => { $cosd->bearer('alice') });
my $id = $cosd->push_gadget;

my $call = '["push",["pipeline",0,["repeat"],["x",500000]]]';
my $frames = frame(FIN | TEXT, $call) . frame(FIN | TEXT, '["pull",1]');

my @starts = (
    sub { $_[0]->handshake("/g/$id/rpc", %alice) },
    sub { $_[0]->handshake("/g/$id/rpc", %alice, after => $frames) },
    sub { $_[0]->handshake("/g/$id/rpc", %alice, after => substr $frames, 0, rand length $frames) },
    sub { $_[0]->handshake('/api', after => frame(FIN | CLOSE, '')) },
    sub { $_[0]->handshake('/api', after => 'not a frame') },
    sub { $_[0]->request("POST /g/$id/rpc", %alice, body => qq{$call\n["pull",1]}) },
    sub { $_[0]->request('POST /api', headers => { 'Content-Length' => 9 }, after => 'half') },
    sub { $_[0]->request('GET /assets/workshop.js')->request("GET /g/$id", %alice) },
);

my @steps = (
    sub { $_[0]->fill(0.002) },
    sub { $_[0]->offer(frame(FIN | PING, ''), 0) },
    sub { $_[0]->offer(frame(FIN | CLOSE, ''), 0) },
);

my $reload = sub {
    my $workers = $nginx->workers;
    $nginx->reload;
    wait_for('a new worker', sub { $nginx->workers > $workers });
};

for my $upset ($reload, sub { $cosd->stop('KILL'); $cosd->start }, $reload, sub { }) {
    my $witness = $nginx->websocket("/g/$id/rpc", %alice);
    my (@clients, @echoes);
    for my $round (1 .. 150) {
        $clients[ rand 20 ] = $starts[ rand @starts ]->($nginx->connect(rand() > 0.7));
        my $client = $clients[ rand 20 ];
        $steps[ rand @steps ]->($client) if $client;
        push @echoes, $witness->call(echo => $round / 10) if $round % 10 == 0;
    }
    is_deeply(\@echoes, [ 1 .. 15 ], 'a session among them is not disturbed');
    $upset->();
    $nginx->await_log(qr/(gracefully shutting down.*){@{[ $nginx->workers - 1 ]}}/s);
}

$nginx->stop;
done_testing;
