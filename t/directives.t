# What `nginx -t` accepts and explains, and how the directives apply to locations.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Cos::Nginx;
use Cos::Peer;

my $pass = 'cos_pass unix:/run/cos.sock;';

for (
    [ 'no address', 'location / { cos_pass; }', qr/invalid number of arguments in "cos_pass"/ ],
    [ 'a bare path', 'location / { cos_pass unix:/a /b; }', qr{"/b".*"unix:PATH"} ],
    [ 'no path', 'location / { cos_pass unix:; }', qr/invalid address "unix:".*no path/ ],
    [ 'a long path', 'location / { cos_pass unix:/' . 'x' x 120 . '; }', qr/too long path/ ],
    [ 'a variable', 'location / { cos_pass unix:/$host; }', qr/variables are not supported/ ],
    [ 'two of them', "location / { $pass $pass }", qr/"cos_pass" directive is duplicate/ ],
    [ 'no location', $pass, qr/"cos_pass" directive is not allowed here/ ],
    [ 'a regex', "location ~ ^/a { $pass }", qr{location "\^/a" has no mount point} ],
    [ 'an exact location', "location = /a { $pass }", qr{location "/a" has no mount point} ],
    [ 'a named location', "location \@a { $pass }", qr/cannot be used in a named location/ ],
    [ 'an odd prefix', "location '/a;b' { $pass }", qr/has only letters, digits/ ],
    [ 'a prefix like a URL', "location //a { $pass }", qr/single slashes/ ],
    [ 'another handler', "location / { stub_status; $pass }", qr/another content handler/ ],
    [ 'two identities', 'cos_identity a; cos_identity b;', qr/"cos_identity" .* duplicate/ ],
    [ 'two lists of groups', 'cos_groups a; cos_groups b;', qr/"cos_groups" .* duplicate/ ],
    [ 'groups of nobody', "cos_groups a; location / { $pass }", qr/needs "cos_identity"/ ],
    [ 'an unknown variable', 'cos_identity $nobody;', qr/unknown "nobody" variable/ ],
    [ 'no interval', 'cos_ping_interval 0;', qr/"cos_ping_interval" .* at least 100ms/ ],
    [ 'a bad size', 'cos_max_message_size big;', qr/"cos_max_message_size" .* invalid value/ ],
    [ 'a tiny size', 'cos_max_message_size 32;', qr/"cos_max_message_size" .* at least 1k/ ],
    [ 'two sizes', 'cos_max_message_size 1m; cos_max_message_size 0;', qr/size" .* duplicate/ ],
    [ 'a bad time', 'cos_read_timeout soon;', qr/"cos_read_timeout" directive invalid value/ ],
    [ 'no cosd yet', "location ^~ /a/ { $pass }", qr/test is successful/ ],
) {
    my ($name, $server, $expected) = @$_;
    like(Cos::Nginx->new($server)->check, $expected, "nginx -t: $name");
}

my $peer = Cos::Peer->new;
$pass = "cos_pass $peer->{address};";

my $nginx = Cos::Nginx->new(<<"END", 'cos_identity from-http; cos_link_timeout 1h;')->start;
    location /a/ {
        $pass
        location = /a/exact { cos_identity exact; $pass }
        location ~ ^/a/regex { $pass }
        location /a/inner/ { $pass }
        location /a/static/ { return 204; }
    }
    location /b { cos_identity \$arg_user; $pass }
    location /if/ { if (\$arg_x) { set \$x 1; } $pass }
    location /limit/ { limit_except GET { allow all; } $pass }
    location /astray/ { rewrite ^ /x break; $pass }
    location /moved { rewrite ^ /a/g/1 last; }
    location /guarded { auth_request /a/healthz; }
END

ok(!$peer->called_within(0.1), 'no link is made before it is needed');

for (
    [ 'GET /a/', '/a', '/', 'from-http' ],
    [ 'GET /a/exact', '/a', '/exact', 'exact' ],
    [ 'GET /a/regex/1', '/a', '/regex/1', 'from-http' ],
    [ 'GET /a/inner/x', '/a/inner', '/x', 'from-http' ],
    [ 'GET /b/x?user=bob', '/b', '/x', 'bob' ],
    [ 'GET /b/x', '/b', '/x', '' ],
    [ 'GET /if/y?x=1', '/if', '/y', 'from-http' ],
    [ 'POST /limit/y', '/limit', '/y', 'from-http' ],
    [ 'GET /moved', '/a', '/g/1', 'from-http' ],
) {
    my ($line, @expected) = @$_;
    my $client = $nginx->connect->request($line);
    is_deeply([ @{ $peer->open }{qw(base path identity)} ], \@expected, $line);
    $peer->reply(status => 204)->close;
    $client->response;
}

ok(!$peer->called_within(0), 'locations with one address share a link');

like($nginx->request("GET $_?q=1")->{location}, qr{:\d+$_/\?q=1$}, "$_ gains its slash")
    for '/a', '/b';
is($nginx->request('GET /bx')->{status}, 404, 'a longer name is not below the mount point');
is($nginx->request('GET /astray/y')->{status}, 404, 'nor is what rewrite makes');
is($nginx->request('GET /a/static/')->{status}, 204, 'a nested location is its own');
is($nginx->request('GET /guarded')->{status}, 500, 'a subrequest fails');
like($nginx->log, qr/does not serve subrequests/, 'and the log says why');

$nginx->stop;
done_testing;
