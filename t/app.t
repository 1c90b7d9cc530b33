# cos_app, with the real cosd.

use strict;
use warnings;

use Digest::SHA qw(sha256_hex);
use FindBin;
use lib "$FindBin::Bin/lib";
use JSON::PP;
use Test::More;

use Cos::Daemon;
use Cos::Nginx;
use Cos::Pages;
use Cos::Util;

my $pass = 'cos_pass unix:/run/cos.sock;';

for (
    [ 'cos_app a;', qr/"cos_app" directive is not allowed here/ ],
    [ 'location /a { cos_app a; }', qr{"cos_app" in location "/a" needs "cos_pass"} ],
    [ "location / { $pass cos_app a; cos_app b; }", qr/"cos_app" directive is duplicate/ ],
    [ "location / { $pass cos_app \$arg_a; }", qr/does not support variables/ ],
    [ "location / { $pass cos_app 'My App'; }", qr/takes the id of a blueprint/ ],
    [ "location / { $pass location /a { cos_app a; stub_status; } }", qr/another content handler/ ],
) {
    like(Cos::Nginx->new($_->[0])->check, $_->[1], "nginx -t: $_->[0]");
}

my $cosd = Cos::Daemon->new(COS_BLUEPRINTS => site(
    'notes/client.js' => '',
    'triage/client.js' => '',
    'triage/gadget.json' => '{"bindings": {"REPO": {"gatekeeper": "github"}}}',
))->start;
$pass = "cos_pass $cosd->{address};";

my $source = $cosd->push_gadget('First');
my $published = $cosd->ctl('--as' => 'alice', blueprint => publish => $source);

my $nginx = Cos::Nginx->new(<<"END")->start;
    cos_identity \$arg_user;
    location /cos/ {
        $pass
        location = /cos/notes { cos_app notes; if (\$arg_x) { set \$x 1; } }
        location /cos/published/ { cos_app $published; }
        location = /cos/missing { cos_app missing; $pass }
        location /cos/public/ { cos_app notes; cos_public_url https://apps.test/x; }
        location = /cos/triage { cos_app triage; }
    }
    location /notes/ {
        cos_app notes;
        $pass
        location /notes/inner/ { $pass }
    }
END

sub gadget_of { ($_[0]{body} =~ /data-gadget="(\w+)"/)[0] // "none: $_[0]{status} $_[0]{body}" }
sub open_app { gadget_of($nginx->request("GET $_[0]?user=$_[1]")) }
sub gadgets { [ map { $_->{id} } @{ decode_json($cosd->ctl('--as' => $_[0], '--json', 'list')) } ] }

my $id = open_app('/cos/notes', 'bob');
is_deeply(gadgets('bob'), [$id], 'the first open makes a gadget');
is(open_app('/cos/notes', $_), $id, "which is opened again for $_") for 'bob', 'BOB', 'bob&x=1';
is(open_app('/notes/', 'bob'), $id, 'also by a location that is a mount point');
is($nginx->request("GET /notes/g/$id?user=bob")->{status}, 200, 'whose other routes remain');
unlike($nginx->request('GET /notes/inner/?user=bob')->{body}, qr/data-gadget/, 'it is not inherited');
is($nginx->request('GET /cos/public')->{location}, 'https://apps.test/x/public/', 'it gains its slash');

my $user = $nginx->connect->handshake("/cos/g/$id/rpc?user=carol")->response;
is($user->{status}, 404, 'another user cannot reach it');
like(open_app('/cos/notes', 'carol'), qr/^(?!$id)[0-9a-f]{32}$/, 'and gets their own');

my $name = 'cos:name:{' . sha256_hex('bob') . '}';
my $bob = output({}, 'redis-cli', -s => "$cosd->{dir}/redis.sock", GET => $name) =~ s/\n//r;
is($id, substr(sha256_hex("app:$bob:notes"), 0, 32), 'the id is derived as storage.md says');

# cosd finds all of the requests waiting, so each sees no gadget before any has made it.
for my $user (qw(dave grace)) {
    $cosd->ctl(token => $user);
    $cosd->signal('STOP');
    my @clients = map { $nginx->connect->request("GET /cos/published/?user=$user") } 1 .. 12;
    $nginx->request('GET /cos/frame');
    $cosd->signal('CONT');
    my %ids = map { gadget_of($_->response) => 1 } @clients;
    is_deeply(gadgets($user), [ keys %ids ], 'first opens at once give one gadget');
    my ($made) = keys %ids;
    my @states = output({}, 'redis-cli', -s => "$cosd->{dir}/redis.sock", KEYS => "cos:{g:$made}:*:state")
        =~ /state/g;
    is(scalar @states, 1, 'whose storage was made once');
}

$cosd->ctl('--as' => 'alice', push => site('client.js' => '', 'server.js' => <<'END'), '--to' => $source);
import { DurableObject } from "cloudflare:workers";
export class Gadget extends DurableObject {
  async count() {
    const count = ((await this.ctx.storage.get("count")) ?? 0) + 1;
    await this.ctx.storage.put("count", count);
    return count;
  }
}
END
$cosd->ctl('--as' => 'alice', blueprint => publish => $source, '--to' => $published);
is($cosd->ctl(call => open_app('/cos/published/', 'dave'), echo => 7), 7, 'a new version leaves it alone');
my $second = open_app('/cos/published/any/path', 'erin');
is($cosd->ctl(call => $second, 'count'), 1, 'and is what a new user gets');

$cosd->ctl('--as' => 'erin', share => $second, 'bob', 'use');
$nginx->request('POST /cos/api?user=erin', body => join "\n",
    '["push",["pipeline",0,["authenticate"],[]]]', qq{["push",["pipeline",1,["openGadget"],["$second"]]]},
    '["push",["pipeline",2,["delete"],[]]]', '["pull",3]');
is_deeply(gadgets('erin'), [], 'its user can delete it');
is(open_app('/cos/published/', 'erin'), $second, 'a deleted one is made again');
is($cosd->ctl(call => $second, 'count'), 1, 'with no data');
is($nginx->request("GET /cos/g/$second?user=bob")->{status}, 404, 'and shared with nobody');

# What a crash between the deletion and the tidying of the lists leaves.
output({}, 'redis-cli', -s => "$cosd->{dir}/redis.sock", ZADD => "cos:{u:$bob}:gadgets", 0, '0' x 15 . ":$id");
is_deeply(gadgets('bob'), [$id], 'an earlier gadget of the same id is not listed');

$cosd->ctl(admin => transfer => 'bob', 'carol');
like(open_app('/cos/notes', 'bob'), qr/^none: 404/, 'a transferred one is neither opened nor replaced');

$cosd->ctl('--as' => 'alice', blueprint => remove => $published);
is(open_app('/cos/published/', 'erin'), $second, 'a gadget outlives the blueprint');

for (
    [ 'GET /cos/published/?user=frank', 404, qr/blueprint, $published, is not installed/ ],
    [ 'GET /cos/missing?user=frank', 404, qr/blueprint, missing, is not installed/ ],
    [ 'GET /cos/triage?user=frank', 409, qr/needs the binding REPO/ ],
    [ 'GET /cos/notes', 401, qr/\w/ ],
    [ 'POST /cos/notes?user=frank', 405, qr/does not take that method/ ],
    [ 'GET /cos/app?user=frank&app=notes', 404, qr/no such page/, app => 'notes' ],
    [ 'GET /cos/notes', 403, qr/agent/, Authorization => 'Bearer ' . $cosd->ctl(qw(token frank --agent bot)) ],
) {
    my ($line, $status, $message, %headers) = @$_;
    my $response = $nginx->request($line, headers => \%headers);
    like("$response->{status} $response->{body}", qr/^$status .*$message/, "$line is $status");
}
is_deeply(gadgets('frank'), [], 'and none of those made a gadget');

$nginx->stop;
done_testing;
