# That docs/directives.md and these tests keep up with the module's tables.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Cos::Nginx;
use Cos::Util;

my $source = join '', map { read_file($_) } glob ROOT . '/ngx_cos_module/*.c';
my $tests = join '', map { read_file($_) =~ s/^#.*//gmr } grep { !/reference/ } glob "$FindBin::Bin/*.t";
my $reference = read_file(ROOT . '/docs/directives.md');

my %flags = $source =~ /\{ ngx_string\("(cos_\w+)"\),\s+(NGX_HTTP_\w+_CONF[\w|\s]+),/g;
my @directives = sort keys %flags;
my @variables = sort grep { !$flags{$_} } $source =~ /\{ ngx_string\("(cos_\w+)"\)/g;

is_deeply([ $reference =~ /^### (.*)/gm ], \@directives, 'each directive has a section, in order');
is_deeply([ $reference =~ /^  - \[(\w+)\]\(#\1\)$/gm ], \@directives, 'and a line in the contents');
is_deeply([ sort $reference =~ /^\| `\$(\w+)`/gm ], \@variables, 'each variable has a row');

for my $name (@directives) {
    my %levels = (MAIN => 'http', SRV => 'server', LOC => 'location');
    my $context = join ', ', @levels{ $flags{$name} =~ /NGX_HTTP_(\w+)_CONF/g };
    like($reference,
        qr/^### $name\n\n    Syntax:  $name .*;\n    Default: (—|$name .*;)\n    Context: $context\n/m,
        "$name has its syntax, default and context");
    ok($tests =~ /\b$name [^;\n]+;/, "$name is in a test's configuration");
}

my $logged = read_file("$FindBin::Bin/variables.t");
like($logged, qr/\b$_\b/, "\$cos_$_ is in variables.t") for map { s/^cos_//r } @variables;

my ($server) = $reference =~ /^## Example configuration.*?^    server \{\n(.*?)^    \}/ms;
$server =~ s/^ *(listen|ssl_\w+) .*//gm;
like(Cos::Nginx->new($server)->check, qr/test is successful/, 'nginx accepts the example');

done_testing;
