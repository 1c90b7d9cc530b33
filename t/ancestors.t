# cos_frame_ancestors: which pages it opens, and to whom.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Cos::Nginx;
use Cos::Pages;
use Cos::Peer;

for (
    [ '', qr/invalid number of arguments/ ],
    [ 'none self', qr/cannot be both "none" and a list/ ],
    [ 'self; cos_frame_ancestors none', qr/cannot be both/ ],
    map { [ $_, qr/must be "none", "self" or an origin/ ] }
        '*', 'https://*', 'a.test', 'https://a.test/x', 'https://a.test:0', '"https://a.test; x"', '$host',
) {
    like(Cos::Nginx->new("cos_frame_ancestors $_->[0];")->check, $_->[1], "nginx -t: $_->[0]");
}

my $peer = Cos::Peer->new;
my $pass = "cos_pass $peer->{address};";

my $nginx = Cos::Nginx->new(<<"END", 'cos_frame_ancestors https://wiki.test; cos_link_timeout 1h;')->start;
    location /a/ { $pass }
    location /closed/ { cos_frame_ancestors none; $pass }
    location /own/ {
        cos_frame_ancestors 'self' HTTPS://*.B.test:8443;
        cos_frame_ancestors http://c.test;
        $pass
    }
    location /sandbox/ { cos_sandbox on; return 200; }
    location /frame/ { cos_frame on; default_type text/html; return 200; }
END

sub ancestors {
    my ($path, @reply) = @_;
    my $client = $nginx->connect->request("GET $path");
    $peer->open, $peer->reply(status => 200, @reply)->close if @reply;
    return policy($client->response)->{'frame-ancestors'};
}

my @shell = (page => 'shell', gadget => 'a');

is(ancestors('/a/g/a', @shell), 'https://wiki.test', 'the shell inherits it');
is(ancestors($_), "'self' https://wiki.test", "$_ needs every ancestor")
    for '/a/frame', '/a/frame/strict';
is(ancestors('/a/', page => 'workshop'), "'none'", 'the Workshop is never framed');
is(ancestors('/a/assets/shell.js'), "'none'", 'nor is data');
is(ancestors('/closed/g/a', @shell), "'none'", '"none" overrides');
is(ancestors('/own/g/a', @shell), "'self' https://*.b.test:8443 http://c.test",
    'the directives of one level add up, and replace those above');
is(ancestors("/$_/"), 'https://wiki.test', "cos_$_ follows it") for qw(sandbox frame);

$nginx->stop;
done_testing;
