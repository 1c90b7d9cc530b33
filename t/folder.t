# Where cos_sandbox and cos_frame hold, which folder a page gets, and where its frame and links can go.

use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib";
use Test::More;

use Cos::Nginx;
use Cos::Pages;

like(Cos::Nginx->new('cos_folder docs/;')->check, qr/"cos_folder" directive must be "page" or the start/,
    'nginx -t: a folder begins with a slash');

my $site = site(page => '<p>page');
my $origin = Cos::Pages->origin;

my $nginx = Cos::Nginx->new(<<"END")->start;
    root $site;
    default_type text/html;
    add_header Content-Security-Policy "default-src 'self'" always;
    add_header X-Frame-Options DENY always;
    error_page 404 =200 /page;
    log_not_found off;
    rewrite ^/reports/moved /elsewhere redirect;
    rewrite ^/reports/latest/(.*) /archive/\$1 last;

    location ~* \\.(js|css|svg)\$ { expires 7d; }
    location ~ \\.tried\$ { try_files /page =404; }
    location ~ \\.trusted\$ { cos_frame off; cos_sandbox off; }
    location = /reports/exact { }
    location /reports/longer/ { }
    location /reports/ {
        cos_frame on;
        location /reports/nested/ { }
        location /reports/own/ { cos_frame on; }
        location /reports/open/ { cos_frame off; }
        location /reports/leaky/ { cos_frame off; cos_sandbox on; proxy_pass $origin->{address}; }
        location /reports/app/ { proxy_pass $origin->{address}; }
        location /reports/public/ { cos_public_url https://example.com; try_files /page =404; }
    }
    location /outer/ {
        location ~ \\.png\$ { }
        location /outer/inner/ { cos_sandbox on; }
    }
    location /bare { cos_frame on; }
    location = /one/page { cos_frame on; }
    location /docs/ { cos_sandbox on; cos_folder /docs/; }
    location /narrow/ { cos_frame on; cos_folder page; }
    location /wrong/ { cos_frame on; cos_folder /docs/; }
    location ~ ^/teams/(?<team>[^/]+)/ { cos_frame on; cos_folder /teams/\$team/; }
    location /alias/ { rewrite ^ /reports/x last; }
END

my $host = $nginx->origin;
my @navigation = (headers => { Accept => 'text/html' });

sub open_page { $nginx->request("GET $_[0]", @navigation) }

sub directive {
    my $sandbox = policy(open_page($_[0]))->{sandbox} // return 'none';
    return $sandbox =~ /popups/ ? 'cos_frame' : 'cos_sandbox';
}

for (
    [ '/reports/a.svg', 'cos_frame', 'a regular expression beside the prefix' ],
    [ '/reports/a.tried', 'cos_frame', 'one that changes the path' ],
    [ '/reports/exact', 'cos_frame', 'an exact location' ],
    [ '/reports/longer/a.svg', 'cos_frame', 'a longer prefix beside it' ],
    [ '/reports/latest/a', 'cos_frame', 'a rewrite in the server' ],
    [ '/%72eports//a.svg', 'cos_frame', 'another spelling' ],
    [ '/outer/inner/a.png', 'cos_sandbox', 'a regular expression beside a nested prefix' ],
    [ '/reports/a.trusted', 'none', 'a location that says off' ],
    [ '/reports/open/a.svg', 'none', 'a prefix that says off' ],
    [ '/outer/a.png', 'none', 'outside the prefix' ],
    [ '/reportsx/a.svg', 'none', 'or next to it' ],
) {
    is(directive($_->[0]), $_->[1], "$_->[0] has $_->[1]: $_->[2]");
}

for (
    [ '/reports/a/b/c', '/reports/' ], [ '/reports/nested/a/b', '/reports/' ],
    [ '/reports/own/a/b', '/reports/own/' ], [ '/reports/a/b.svg', '/reports/' ],
    [ '/reports/latest/a/b', '/reports/' ], [ '/bare/a/b', '/bare/' ], [ '/barely/a/b', '/barely/a/' ], [ '/one/page', '/one/' ],
    [ '/alias/a/b', '/alias/a/' ], [ '/outer/inner/a/b', '/outer/inner/a/' ],
    [ '/docs/a/b', '/docs/' ], [ '/docs/a/b.svg', '/docs/' ], [ '/narrow/a/b', '/narrow/a/' ],
    [ '/wrong/a/b', '/wrong/a/' ], [ '/teams/a%22;b/c/d', '/teams/a%22%3Bb/' ],
) {
    my $response = open_page($_->[0]);
    is_deeply([ told($response)->{folder}, policy($response)->{'font-src'} ], [ $_->[1], "data: $host$_->[1]" ],
        "the folder of $_->[0]");
}
is(policy($nginx->request('GET /reports/a', headers => { Host => '[::1]' }))->{'frame-src'}, 'data:',
    'the frame can go nowhere on a host that a policy cannot name');

# Where the frame can go

my $frame = open_page('/reports/_cos-/a');
is(unwrap($frame->{body}), '', 'below the marker is an empty page');
is_deeply(
    [ @{ policy($frame) }{qw(sandbox default-src img-src frame-src frame-ancestors)}, $frame->{'x-frame-options'} ],
    [ 'allow-scripts allow-forms', "'none'", undef, undef, undef, undef ],
    'that the wrapper can show');
is($frame->{'connection-allowlist'}, '(response-origin)', 'that connects nowhere else');
unlike($frame->{'content-security-policy'}, qr/'self'/, 'and has no policy from add_header');
is(open_page("/reports/_cos-/$_")->{body}, $frame->{body}, "and so is $_") for qw(moved app/x open/x a.svg);
is(policy(open_page('/reports/public/page'))->{'frame-src'}, 'data: https://example.com/reports/_cos-/',
    'the marker is under the cos_public_url of its page');

# Links

sub follow { $origin->answer($nginx, "GET /reports/app/x?$_[0]", @_[ 1 .. $#_ ], @navigation) }

for ([ 'cos-link=0', '' ], [ 'a=1&cos-link=0', '?a=1' ], [ 'cos-link=0&b', '?b' ], [ 'a&cos-link=&b', '?a&b' ]) {
    my $response = follow($_->[0], ['Content-Type: text/html'], 'theirs');
    is_deeply([ unwrap($response->{body}), $origin->{request} =~ /^GET (\S+)/ ], [ 'theirs', "/reports/app/x$_->[1]" ],
        "a link is followed, without our argument: $_->[0]");
}

my $away = 'Location: https://other.invalid/?"><b>';
is(follow('a', [$away], '', status => 302)->{status}, 302, 'an origin can redirect a visitor');
for my $status (301, 302, 307) {
    my $response = follow('cos-link=0', [ $away, 'Content-Encoding: br' ], 'theirs', status => $status);
    is_deeply([ @$response{qw(status location)}, unwrap($response->{body}), @{ told($response) }{qw(kind to)} ],
        [ 200, undef, '', 'redirect', 'https://other.invalid/?&quot;&gt;&lt;b&gt;' ],
        "but a link's $status goes to the wrapper");
}
is(open_page('/reports/moved?cos-link=0')->{location}, undef, "and so does nginx's own");

for my $path (qw(open/x leaky/x a.trusted)) {
    my $response = open_page("/reports/$path?cos-link=0");
    is_deeply([ told($response)->{kind}, unwrap($response->{body}) ], [ 'outside', '' ],
        "a link stops short of $path, which a page could leave");
}

for ([ 'a?cos-link=0', 'html', '<p>page' ], [ 'a?cos-link=out', 'outside', '' ], [ 'moved?cos-link=0', 'redirect', '' ]) {
    my ($path, $kind, $text) = @$_;
    my $response = open_page("/reports/$path");
    is_deeply([ told($response)->{kind}, unwrap($response->{body}), $response->{'connection-allowlist'} ],
        [ $kind, $text, $text ? '(response-origin)' : undef ], "only a wrapper with no page may connect elsewhere: $path");
}

is_deeply([ @{ open_page('/reports/a?cos-link=save') }{qw(body content-disposition content-type)} ],
    [ '<p>page', 'attachment', 'application/octet-stream' ], 'a file can be saved as it is');

$nginx->stop;
done_testing;
