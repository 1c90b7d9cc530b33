# cos_ui: how it is inherited, and what it tells the shell.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Cos::Daemon;
use Cos::Nginx;

like(Cos::Nginx->new('cos_ui open;')->check, qr/invalid value "open"/, 'nginx -t: no such level');
like(Cos::Nginx->new('cos_ui loose; cos_ui strict;')->check,
    qr/"cos_ui" directive is duplicate/, 'nginx -t: two levels');

my $cosd = Cos::Daemon->new->start;
my %alice = $cosd->bearer('alice');
my $id = $cosd->push_gadget('Levels');
my $pass = "cos_pass $cosd->{address};";
my $nginx;

sub shell { $nginx->request("GET $_[0]/g/$id", headers => \%alice) }
sub level { (shell($_[0])->{body} =~ /<body [^>]*data-ui="(\w+)"/)[0] }

$nginx = Cos::Nginx->new(<<"END")->start;
    location /plain/ { $pass }
    location /outer/ {
        cos_ui strict;
        location /outer/same/ { $pass }
        location /outer/own/ { cos_ui loose; $pass }
    }
END

is(level('/plain'), 'sealed', 'the default');
is(level('/outer/same'), 'strict', 'inherited from a location');
is(level('/outer/own'), 'sealed', 'a location has the last word, and loose means sealed');

my $base = $nginx->origin . '/outer/same';
like(shell('/outer/same')->{'content-security-policy'},
    qr{; frame-src \Q$base\E/frame/strict \Q$base\E/frame/export;},
    'a strict shell can hold no weaker frame');

my $frame = $nginx->request('GET /plain/frame/strict');
is_deeply(
    { map { split / /, $_, 2 } split /; /, $frame->{'content-security-policy'} },
    {
        (map { ($_ => "'none'") } qw(default-src connect-src frame-src form-action base-uri)),
        sandbox => 'allow-scripts allow-forms', 'frame-ancestors' => "'self'",
        'script-src' => "'unsafe-inline' 'unsafe-eval'", 'worker-src' => 'blob:',
        'style-src' => "'unsafe-inline'", webrtc => "'block'"
    },
    "the strict frame's policy"
);
is_deeply([ @$frame{qw(connection-allowlist x-dns-prefetch-control)} ], [qw{() off}],
    'it may connect to nothing, and look nothing up');

like($frame->{body}, qr/lockdown/, 'it holds SES');
unlike($nginx->request("GET /plain$_")->{body}, qr/lockdown/, "$_ does not")
    for qw(/frame /assets/shell.js);
$nginx->stop;

$nginx = Cos::Nginx->new("location /a/ { $pass }", 'cos_ui strict;')->start;
is(level('/a'), 'strict', 'inherited from http');
$nginx->stop;

$nginx = Cos::Nginx->new("cos_ui strict; location /a/ { $pass }", 'cos_ui loose;')->start;
is(level('/a'), 'strict', 'a server overrides http');
$nginx->stop;

done_testing;
