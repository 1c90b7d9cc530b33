# nginx's own ways of keeping people out, in front of the real cosd.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use MIME::Base64 qw(encode_base64);

use Cos::Daemon;
use Cos::Nginx;
use Cos::Util;

my $cosd = Cos::Daemon->new->start;
my $pass = "cos_pass $cosd->{address};";
my $dir = temp_dir();
write_file("$dir/users", "alice:{PLAIN}a\n");

# Makes $dir/$name, a key and a certificate, which $issuer signs if there is one.
sub certify {
    my ($name, $subject, $issuer) = @_;
    my ($text, $status) = output({}, qw(openssl req -x509 -newkey ec -nodes -subj), $subject,
        qw(-pkeyopt ec_paramgen_curve:prime256v1), -keyout => "$dir/$name", -out => "$dir/$name",
        $issuer ? (-CA => "$dir/$issuer") : ());
    die $text if $status;
}

certify(ca => '/CN=ca');
certify(alice => '/O=Example/CN=alice/OU=Design', 'ca');
certify(bob => '/CN=bob', 'ca');
certify(sly => '/CN=bob/O=x,CN=alice', 'ca');
certify(forged => '/CN=alice');

# The maps are those of docs/proxies.md.
my @maps = read_file(ROOT . '/docs/proxies.md') =~ /^(map .*?^\})/msg;

my $nginx = Cos::Nginx->new(<<"SERVER", <<"HTTP")->start;
    ssl_client_certificate $dir/ca;
    ssl_verify_client optional_no_ca;
    location /basic/ {
        auth_basic \$realm;
        auth_basic_user_file $dir/users;
        cos_identity \$remote_user;
        $pass
    }
    location /cert/ { cos_identity \$certified_name; $pass }
    location /rate/ { limit_req zone=rate burst=1 nodelay; limit_req_status 429; $pass }
    location /count/ { limit_conn count 2; limit_conn_status 429; $pass }
    location /brief/ { cos_identity alice; cos_identity_expires \$arg_t; $pass }
    location /jwt/ { cos_jwt \$http_x_jwt; $pass }
    location /public/ { cos_public_url https://example.com/apps/; $pass }
SERVER
    limit_req_zone \$binary_remote_addr zone=rate:32k rate=1r/m;
    limit_conn_zone \$binary_remote_addr zone=count:32k;
    @maps
HTTP

my $id = $cosd->push_gadget;
my %alice = $cosd->bearer('alice');

sub upgrade {
    my ($base, %headers) = @_;
    return $nginx->connect->handshake("$base/g/$id/rpc", headers => \%headers)->head->{status};
}

sub basic { (Authorization => 'Basic ' . encode_base64($_[0], '')) }

is(upgrade('/basic', basic('alice:a')), 101, 'auth_basic admits a password');
is(upgrade('/basic', basic('alice:b')), 401, 'if it is right');
is(upgrade('/basic', %alice), 101, 'a token passes it');
is(upgrade('/basic', Authorization => 'Bearer cos_x'), 401, 'and cosd refuses a false one');

sub certified {
    my @options = (-o => '/dev/null', -w => '%{http_code}', map { ('--cert' => "$dir/$_") } @_);
    return ($nginx->curl("/cert/g/$id", @options)->())[0];
}

is(certified('alice'), 200, 'a client certificate names the owner');
is(certified('bob'), 404, 'or somebody else');
is(certified('sly'), 404, 'whatever its other fields say');
is(certified('forged'), 401, 'one from another issuer names nobody');
is(certified(), 401, 'nor does the lack of one');
is(upgrade('/cert', %alice), 101, 'a token needs none');

my $socket = $nginx->websocket("/rate/g/$id/rpc", headers => \%alice);
is(join('', map { $socket->call(echo => $_) } 1 .. 5), 12345, 'limit_req does not count messages');
is(upgrade('/rate', %alice) . ' ' . upgrade('/rate', %alice), '101 429', 'but handshakes');
$socket->close;

my @held = map { $nginx->websocket("/count/g/$id/rpc", headers => \%alice) } 1, 2;
is(upgrade('/count', %alice), 429, 'limit_conn counts open sockets');
(shift @held)->close;
ok(wait_for('a free place', sub { upgrade('/count', %alice) == 101 }), 'until they close');
(shift @held)->close;

my $lasting = $nginx->websocket("/brief/g/$id/rpc?t=1s", headers => \%alice);
my @brief = map { $nginx->websocket("/brief$_?t=3s") } "/g/$id/rpc", '/api';
is($_->close_code, 4401, 'a socket closes when its sign-in expires') for @brief;
is($lasting->call(echo => 1), 1, 'unless a token let it in');
$_->close for $lasting, @brief;
is($nginx->request("GET /brief/g/$id?t=\@1000")->{status}, 401, 'an expired sign-in is refused');

my $unchecked = $nginx->request("GET /jwt/g/$id", headers => { 'X-JWT' => 'a.b.c' });
like("@$unchecked{qw(status body)}", qr/^503 .*no COS_JWT_KEYS/, 'cos_jwt alone admits nobody');

my ($secret) = $cosd->ctl(login => 'alice') =~ /#(.*)/;
like($nginx->request('POST /public/login', body => $secret)->{'set-cookie'},
    qr{Path=/apps;.*; Secure$}, 'the cookie fits the public URL');

$nginx->stop;
done_testing;
