# cos_groups: whose word counts, and for whom.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Cos::Daemon;
use Cos::Nginx;

my $cosd = Cos::Daemon->new->start;
my $pass = "cos_pass $cosd->{address};";

my $nginx = Cos::Nginx->new(<<"END")->start;
    cos_identity \$arg_user;
    location /plain/ { $pass }
    location /sso/ {
        auth_request /who;
        auth_request_set \$groups \$upstream_http_x_groups;
        cos_groups \$groups;
        $pass
        location /sso/inner/ { $pass }
        location /sso/fixed/ { cos_groups "sales, Design"; $pass }
    }
    location = /who { internal; proxy_pass http://127.0.0.1:\$server_port/provider; }
    location = /provider { add_header X-Groups \$cookie_sso; return 204; }
END

my $id = $cosd->push_gadget;
$cosd->ctl('--as' => 'alice', share => $id, '--group' => 'design', 'use');

sub status {
    my ($base, $user, %headers) = @_;
    return $nginx->request("GET $base/g/$id?user=$user", headers => \%headers)->{status};
}

is(status('/sso', 'bob', Cookie => 'sso=sales'), 404, 'another group gives nothing');
is(status('/sso', 'bob', Cookie => 'sso=design'), 200, 'auth_request names the group');
is(status('/plain', 'bob'), 200, 'without the directive, what was last seen stands');
is(status('/sso', 'bob'), 404, 'an empty value is no groups');
is(status('/plain', 'bob'), 404, 'and that was seen too');
is(status('/plain', 'bob', groups => 'design'), 404, 'a header named like the field is not believed');
is(status('/sso/inner', 'carol', Cookie => 'sso=design'), 200, 'a nested location inherits it');
is(status('/sso/fixed', 'dave'), 200, 'or has its own, with spaces and capitals');
is(status('/sso', 'erin', Cookie => 'sso=design', $cosd->bearer('frank')), 404,
    'a token takes no groups from nginx');
is(status('/plain', 'erin'), 404, 'and none are noted for the identity that it overrode');

$nginx->stop;
done_testing;
