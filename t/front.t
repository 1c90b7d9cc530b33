# What the module tells cosd and browsers when something stands in front of nginx.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Cos::Nginx;
use Cos::Peer;

my $peer = Cos::Peer->new;
my $pass = "cos_pass $peer->{address};";

for (
    [ 'cos_public_url apps.example.com;', qr/invalid URL "apps.example.com": it must start with/ ],
    [ 'cos_public_url https://a:70000;', qr/invalid URL/ ],
    [ 'cos_public_url https://$host;', qr/"cos_public_url" directive does not support variables/ ],
    [ 'cos_public_url https://a/b?c;', qr/needs a path that has only letters/ ],
    [ 'cos_public_url off; cos_public_url https://a;', qr/"cos_public_url" directive is duplicate/ ],
    [ 'cos_allow_origin null;', qr/invalid URL "null"/ ],
    [ 'cos_allow_origin https://*.example.com;', qr/invalid URL/ ],
    [ 'cos_allow_origin https://a/b;', qr/takes origins, which have no path/ ],
    [ 'cos_allow_origin https://a; cos_allow_origin off;', qr/cannot be both "off" and a list/ ],
    [ 'cos_identity $http_x_user;', qr/\[warn\].*"cos_identity" believes a request header/ ],
    [ 'cos_groups "a,${HTTP_x}";', qr/\[warn\].*"cos_groups" believes a request header/ ],
    [ 'cos_identity $upstream_http_x_user;', qr/\A(?!.*believes).*successful/s ],
    [ 'cos_identity_expires soon;', qr/takes a time of at least 1s/ ],
    [ 'cos_jwt off; cos_jwt $http_a;', qr/"cos_jwt" directive is duplicate/ ],
    [ "cos_jwt \$http_a; cos_identity b; location / { $pass }", qr/only one can say who/ ],
) {
    my ($server, $expected) = @$_;
    like(Cos::Nginx->new($server)->check, $expected, "nginx -t: $server");
}

my $http = <<'END';
    cos_link_timeout 1h;
    cos_public_url HTTPS://Apps.Example.com:8443;
    cos_allow_origin https://wiki.example.com:443/ http://localhost:3000;
    cos_allow_origin https://third.example.com;
    cos_identity alice;
    cos_groups design;
END

my $nginx = Cos::Nginx->new(<<"END", $http)->start;
    location /cos/ { $pass }
    location /bare { $pass }
    location /inner/ { cos_public_url https://example.com/outer/apps/; $pass }
    location /root/ { cos_public_url https://example.com/; $pass }
    location /off/ { cos_public_url off; cos_allow_origin off; cos_identity off; $pass }
    location /own/ { cos_allow_origin https://own.example.com; cos_groups off; $pass }
    location /jwt/ {
        cos_jwt \$arg_jwt;
        $pass
        location /jwt/named/ { cos_identity bob; $pass }
        location /jwt/off/ { cos_jwt off; $pass }
    }
    location /until/ { cos_identity_expires \$arg_t; $pass }
    location /always/ { cos_identity_expires off; $pass }
END

# The fields of OPEN, and the response when cosd replies with @reply.
sub exchange {
    my ($line, $headers, @reply) = @_;
    my $client = $nginx->connect->request($line, headers => $headers);
    my $fields = $peer->open;
    $peer->reply(@reply ? @reply : (status => 204))->close;
    return ($fields, $client->response);
}

sub told {
    my ($path, @names) = @_;
    my ($fields) = exchange("GET $path");
    return [ @$fields{@names} ];
}

my $public = 'https://apps.example.com:8443';

for (
    [ '/cos', $public, '/cos' ],
    [ '/bare', $public, '/bare' ],
    [ '/inner', 'https://example.com', '/outer/apps' ],
    [ '/root', 'https://example.com', '' ],
    [ '/off', $nginx->origin, '/off' ],
) {
    my ($mount, $origin, $base) = @$_;
    my %forged = ('X-Forwarded-Host' => 'evil.example', 'X-Forwarded-Proto' => 'https',
        'X-Forwarded-Prefix' => '/evil', Forwarded => 'host=evil.example');
    my ($fields, $page) = exchange("GET $mount/g/1", \%forged,
        status => 200, page => 'shell', gadget => 1, title => 'T');
    is("@$fields{qw(origin base path)}", "$origin $base /g/1", "$mount is known as $origin$base");
    like($page->{'content-security-policy'}, qr{frame-src \Q$origin$base\E/frame[ ;]}, 'in policies');
    like($page->{body}, qr{src="\Q$base\E/assets/shell.js}, 'in pages');
    is($nginx->request("GET $mount?q=1")->{location}, "$origin$base/?q=1", 'and in the redirect');
}

for (
    [ '/cos', $public, 'ours' ],
    [ '/cos', $nginx->origin ],
    [ '/cos', 'https://apps.example.com' ],
    [ '/cos', 'http://apps.example.com:8443' ],
    [ '/cos', 'https://wiki.example.com', 'shared' ],
    [ '/cos', 'http://localhost:3000', 'shared' ],
    [ '/cos', 'https://third.example.com', 'shared' ],
    [ '/cos', 'https://wiki.example.com.evil.example' ],
    [ '/cos', [ 'https://wiki.example.com', 'null' ] ],
    [ '/own', 'https://own.example.com', 'shared' ],
    [ '/own', 'https://wiki.example.com' ],
    [ '/off', 'https://wiki.example.com' ],
    [ '/off', $nginx->origin, 'ours' ],
) {
    my ($mount, $origin, $kind) = @$_;
    my %options = (headers => { Origin => $origin });
    if (!$kind) {
        my @statuses = (
            $nginx->request("POST $mount/api", %options)->{status},
            $nginx->connect->handshake("$mount/api", %options)->head->{status}
        );
        is("@statuses", '403 403', "$mount refuses " . (ref $origin ? 'two origins' : $origin));
        next;
    }
    $peer->websocket($nginx, "$mount/api", %options)->close;
    my (undef, $response) = exchange("POST $mount/api", $options{headers});
    is_deeply([ @$response{qw(access-control-allow-origin access-control-allow-credentials)} ],
        [ $kind eq 'shared' ? ($origin, 'true') : (undef, undef) ], "$mount admits $origin");
}

sub preflight {
    my %headers = (Origin => $_[0], 'Access-Control-Request-Method' => 'POST');
    return $nginx->request('OPTIONS /cos/api', headers => \%headers);
}

my $answer = preflight('http://localhost:3000');
is("@$answer{qw(status access-control-allow-origin access-control-allow-headers)}",
    '204 http://localhost:3000 Authorization, Content-Type', 'a preflight is answered');
is(preflight('http://localhost:3001')->{status}, 403, 'but not for a stranger');

for (
    [ '/cos/', 'alice', 'design', undef, 43200, 'identity is inherited, and lasts 12 hours' ],
    [ '/off/', undef, undef, undef, undef, 'cos_identity off takes the groups with it' ],
    [ '/own/', 'alice', undef, undef, 43200, 'cos_groups off' ],
    [ '/jwt/?jwt=a.b.c', '', undef, 'a.b.c', 43200, 'cos_jwt replaces an inherited identity' ],
    [ '/jwt/', '', undef, '', 43200, 'and decides even if it is empty' ],
    [ '/jwt/named/?jwt=a.b.c', 'bob', undef, undef, 43200, 'cos_identity replaces it in turn' ],
    [ '/jwt/off/?jwt=a.b.c', undef, undef, undef, undef, 'cos_jwt off' ],
    [ '/always/', 'alice', 'design', undef, undef, 'cos_identity_expires off' ],
) {
    my ($path, @expected) = @$_;
    my $name = pop @expected;
    is_deeply(told($path, qw(identity groups jwt lifetime)), \@expected, $name);
}

is(told("/until/?t=$_->[0]", 'lifetime')->[0], $_->[1], "an expiry of '$_->[0]'")
    for [ '5m', 300 ], [ '@1000', 0 ], [ '', 0 ], [ '@', 0 ], [ 'never', 0 ];
like($nginx->log, qr/invalid value "never" of "cos_identity_expires"/, 'which is logged');
my $left = told('/until/?t=@' . (time + 1000), 'lifetime')->[0];
ok($left > 900 && $left <= 1001, 'a Unix time becomes the seconds that are left');

$nginx->stop;
done_testing;
