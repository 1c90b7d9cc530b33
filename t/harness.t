# That a test file fails when its nginx is in trouble, whatever its own tests say.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Cos::Util;

sub outcome {
    my ($server, $ending) = @_;
    my $test = <<"END";
use Test::More;
use Cos::Nginx;
my \$nginx = Cos::Nginx->new('$server return 204;')->start;
is(\$nginx->request('GET /')->{status}, 204);
$ending
done_testing;
END
    my ($text, $status) = output({}, $^X, "-I$FindBin::Bin/lib", -e => $test);
    return ($status ? 'fails' : 'passes') . ": $text";
}

like(outcome('', '$nginx->stop;'), qr/^passes: ok 1\nok 2/, 'a quiet log passes');
like(outcome('access_log /dev/full;', '$nginx->stop;'), qr/^fails: ok 1\nnot ok 2.*\[alert\]/s,
    'an alert fails');
like(outcome('', ''), qr/^fails: ok 1\n.*was not stopped/s, 'and so does a log that nobody reads');

done_testing;
