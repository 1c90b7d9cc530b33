# Who is asking, and from where.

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
my $users = write_file(temp_dir() . '/users', "alice:{PLAIN}a\nbob:{PLAIN}b\n");
my $pass = "cos_pass $cosd->{address};";

my $nginx = Cos::Nginx->new(<<"END")->start;
    location / { $pass }
    location /basic/ {
        auth_basic cos;
        auth_basic_user_file $users;
        cos_identity \$remote_user;
        $pass
    }
    location /sso/ {
        auth_request /who;
        auth_request_set \$who \$upstream_http_x_user;
        cos_identity \$who;
        $pass
    }
    location = /who { internal; proxy_pass http://127.0.0.1:\$server_port/provider; }
    location = /provider { add_header X-User \$cookie_sso; return 204; }
END

my $id = $cosd->push_gadget;
my %alice = $cosd->bearer('alice');

sub basic { (Authorization => 'Basic ' . encode_base64($_[0], '')) }

# The status of the page and that of the upgrade.
sub statuses {
    my ($base, %headers) = @_;
    return join ' ', $nginx->request("GET $base/g/$id", headers => \%headers)->{status},
        $nginx->connect->handshake("$base/g/$id/rpc", headers => \%headers)->head->{status};
}

my ($secret) = $cosd->ctl(login => 'alice') =~ /#(.*)/;
my ($cookie) = $nginx->request('POST /login', body => $secret)->{'set-cookie'} =~ /^([^;]*)/;

is(statuses('', Cookie => $cookie), '200 101', 'a cookie signs in');
is(statuses('', %alice), '200 101', 'so does a token');
is(statuses('', basic('alice:unchecked')), '401 401', 'without cos_identity, no name is believed');
is(statuses('', identity => 'alice', as => 'alice'), '401 401', 'nor a header named like a field');
is(statuses('/basic', basic('alice:a')), '200 101', 'auth_basic names the owner');
is(statuses('/basic', basic('bob:b')), '404 404', 'or somebody else');
is(statuses('/basic', basic('alice:b')), '401 401', 'and checks the password');
is(statuses('/sso', Cookie => 'sso=Alice'), '200 101', 'auth_request names the owner');
is(statuses('/sso', Cookie => $cookie), '401 401', 'an empty identity leaves nothing to the cookie');
is(statuses('/sso', %alice), '200 101', 'but a token decides alone');

for my $tls (0, 1) {
    my $ours = $nginx->origin($tls);
    for (
        [ 'none', undef, 1 ],
        [ 'ours', $ours, 1 ],
        [ 'ours in capitals', uc $ours, 1 ],
        [ 'null', 'null' ],
        [ 'empty', '' ],
        [ 'another host', $ours =~ s/127.0.0.1/localhost/r ],
        [ 'another port', $ours =~ s/:\d+$//r ],
        [ 'the other scheme', $ours =~ s/^http(s?)/$1 ? 'http' : 'https'/er ],
        [ 'ours and more', "$ours.example.com" ],
        [ 'ours and another', [ $ours, 'null' ] ],
    ) {
        my ($name, $origin, $allowed) = @$_;
        my %options = (tls => $tls, headers => { Cookie => $cookie, Origin => $origin });
        my @statuses = (
            $nginx->connect($tls)->handshake('/api', %options)->head->{status},
            $nginx->request('POST /api', %options, body => '["push",1]')->{status}
        );
        is("@statuses", $allowed ? '101 200' : '403 403', ($tls ? 'TLS' : 'TCP') . ", Origin: $name");
    }
}

my %foreign = (headers => { Cookie => $cookie, Origin => 'null' });
is($nginx->request('DELETE /api', %foreign)->{status}, 403, 'any method that may write is checked');
is($nginx->request("GET /g/$id", %foreign)->{status}, 200, 'a plain GET is not');

$nginx->stop;
done_testing;
