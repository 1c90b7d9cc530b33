# The tickets with which a confined page loads its files from behind a sign-in.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use MIME::Base64 qw(encode_base64);
use Test::More;

use Cos::Nginx;
use Cos::Pages;
use Cos::Util;

my @parts = qw(a.js a.css a.png a.woff2 a.ttf a.mp4);
my $site = site(users => "alice:{PLAIN}secret\n", 'sessions/good' => '',
    map { my $at = $_; map { ("$at/$_" => $_) } @parts, qw(page.html a.json open/a.js sub/a.js sub/page.html) }
        qw(basic cookie sandbox public));
my $origin = Cos::Pages->origin;

my $nginx = Cos::Nginx->new(<<"END")->start(clock => 1);
    root $site;
    types {
        text/html html; text/javascript js; text/css css; image/png png; font/woff2 woff2;
        video/mp4 mp4; application/json json;
    }
    set_real_ip_from 127.0.0.1;
    large_client_header_buffers 4 64k;
    auth_basic_user_file $site/users;
    location = /auth { if (!-f $site/sessions/\$cookie_session) { return 401; } return 204; }
    location /basic/ {
        auth_basic reports;
        cos_frame on;
        expires 7d;
        location /basic/open/ { cos_frame off; proxy_pass $origin->{address}; }
        location /basic/app/ { proxy_pass $origin->{address}; }
    }
    location /cookie/ { auth_request /auth; cos_frame on; add_header Set-Cookie session=renewed; }
    location /sandbox/ { auth_basic reports; cos_sandbox on; }
    location /public/ { cos_frame on; }
END

# The start of a period, so that none ends during the test.
my $start = time - time % 1800 + 1800;
$nginx->set_clock($start + 10);

my @alice = (Authorization => 'Basic ' . encode_base64('alice:secret', ''));
my @session = (Cookie => 'theme=dark; session=good');

sub get { $nginx->request("GET $_[0]", headers => { 'User-Agent' => 'Browser', @_[ 1 .. $#_ ] }) }
sub ticket { told(get(@_, Accept => 'text/html'))->{ticket} }

# Refusing a ticket is sending the browser to the plain address.
sub refused {
    my ($response, $plain, $name) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    is_deeply([ @$response{qw(status location body)} ], [ 307, "/.$plain", '' ], $name);
}

my $ticket = ticket('/basic/page.html', @alice);
my $basic = "/basic/_cos-$ticket";
like($ticket, qr/^[0-9a-f]{32}$/, 'a page comes with a ticket');
is(ticket('/basic/sub/page.html', @alice), $ticket, 'the same for the pages of a folder');
is_deeply([ @{ get('/basic/page.html', @alice) }{qw(cache-control expires)} ], [ 'private, no-store', undef ],
    'and no cache may keep it');
is(ticket('/public/page.html'), '', 'there is none without credentials');
is(ticket('/basic/page.html', Cookie => 'a=b'), '', 'or for a visitor who is refused');
is(ticket('/basic/../public/page.html', @session), '', 'or for a path that only looks as if in the folder');

is(get("$basic/$_")->{body}, $_, "it loads $_") for @parts, 'sub/a.js';
is(get('/basic/a.js')->{status}, 401, 'which are not public');
is(get("$basic/a.mp4", Range => 'bytes=2-')->{body}, 'mp4', 'also in part');
is(get("$basic/a.js", 'If-None-Match' => get("$basic/a.js")->{etag})->{status}, 304, 'or if changed');
is(get("$basic/$_")->{'access-control-allow-origin'}, '*', "$_ with CORS") for qw(a.js a.woff2 a.ttf);
like(join(' ', @{ get("$basic/a.js") }{qw(vary cache-control)}), qr/^Accept .*private/s, 'for no other cache');
is($origin->answer($nginx, 'GET /basic/app/a.ttf', ['Content-Type: application/json'], '{}', headers => {@alice})->{'content-type'},
    'application/json', "a font's name does not change the type that an origin gives");
is(curl_response($nginx, "$basic/a.js", -A => 'Browser')->{status}, 307, 'it is for one port');
is(get('/public/_cos-/a.js')->{body}, 'a.js', 'public files need no ticket');

refused(get("$basic/$_?q"), "/basic/$_?q", "it does not load $_") for qw(page.html a.json missing.js sub);
is(unwrap(get("$basic/page.html", Accept => 'text/html')->{body}), '', 'nor show a page');
refused(get("$basic/open/a.js"), '/basic/open/a.js', 'nor reach a location that is not confined');
refused(get("/sandbox/_cos-$ticket/a.js"), '/sandbox/a.js', 'or another folder');
refused(get("/_cos-$ticket/basic/a.js"), '/basic/a.js', 'or a wider one');
refused(get("$basic/a.js", 'User-Agent' => 'Other'), '/basic/a.js', 'it is for one browser');
refused(get("$basic/a.js", Host => 'other'), '/basic/a.js', 'and one host');
refused(get('/public/_cos-' . '0' x 32 . '/a.js'), '/public/a.js', 'an unknown ticket loads nothing itself');
refused(get('/_cos-//other.invalid/'), '//other.invalid/', 'a refusal stays on this host');

for (
    "$basic/../../sandbox/a.js", "$basic/..%2F..%2Fsandbox/a.js", "$basic/../a.js", "$basic/..;/a.js",
    "$basic/..%5Ca.js", "$basic/_cos-/a.js", "/basic/%5Fcos-$ticket/a.js", "/basic/a.js#/_cos-$ticket/",
    "$basic/a.js?cos-link=0",
) {
    is(get($_, Accept => 'text/html')->{status}, 400, 'a path must have one reading: ' . s/$ticket/TICKET/r)
}
my %browser = ('User-Agent' => 'Browser');
is($nginx->request("DELETE $basic/app/a.js", headers => \%browser)->{status}, 400, 'a ticket only reads');
is(get("$basic/app/a.js", Upgrade => 'websocket')->{status}, 400, 'and opens no socket');

$origin->answer($nginx, "GET $basic/app/a%2Fb.js?v=1", ['Content-Type: text/javascript'], '', headers => \%browser);
like($origin->{request}, qr{\AGET /basic/app/a%2Fb.js\?v=1 .*^authorization: Basic}ms,
    'an origin gets the credentials, and the plain address');
unlike(read_file("$nginx->{dir}/access.log") =~ s/.*%5Fcos.*//r . $nginx->log =~ s/.*%5Fcos.*//gr, qr/$ticket/,
    'and so do the logs');

my $cookie = '/cookie/_cos-' . ticket('/cookie/page.html', @session);
is_deeply([ @{ get("$cookie/a.js") }{qw(body set-cookie)} ], [ 'a.js', undef ],
    'auth_request gets the cookie, and the holder none');
is(get("$cookie/a.js", Cookie => 'third=party')->{body}, 'a.js', 'even if the browser sent others');
unlink "$site/sessions/good";
refused(get("$cookie/a.js"), '/cookie/a.js', 'signing out ends a ticket');

my @elsewhere = ('X-Real-IP' => '192.0.2.1');
my $sandbox = '/sandbox/_cos-' . ticket('/sandbox/page.html', @alice);
is(get("$sandbox/a.js")->{body}, 'a.js', 'cos_sandbox has tickets too');
refused(get("$sandbox/a.js", @elsewhere), '/sandbox/a.js', 'for one address, as its page can leave');
is(get("$basic/a.js", @elsewhere)->{body}, 'a.js', "unlike cos_frame's");

my ($worker) = $nginx->workers;
$nginx->reload;
$nginx->await_log(qr/worker process $worker exited/);
is(get("$basic/a.js")->{body}, 'a.js', 'another worker knows a ticket, after a reload');

my @flood = map { ticket('/public/page.html', @elsewhere, Cookie => $_ . 'x' x 60_000) } 1 .. 150;
is_deeply([ map { get("/public/_cos-$_/a.js")->{status} } @flood[ 0, -1 ] ], [ 307, 200 ],
    'a client that fills the memory loses its oldest tickets');
is(get("$basic/a.js")->{body}, 'a.js', 'and others keep theirs');

for ([ $sandbox, 600 ], [ $basic, 3600 ]) {
    my ($marker, $lifetime) = @$_;
    $nginx->set_clock($start + $lifetime - 60);
    is(get("$marker/a.js")->{status}, 200, "a ticket lasts up to $lifetime s");
    $nginx->set_clock($start + $lifetime + 1);
    is(get("$marker/a.js")->{status}, 307, 'and no longer');
}
isnt(ticket('/basic/page.html', @alice), $ticket, 'a new visit does not revive it');

$nginx->stop;
done_testing;
