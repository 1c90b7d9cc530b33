package Cos::Nginx;

# A real nginx with the sanitized module. COS_TEST_NGINX and COS_TEST_MODULE name another pair;
# the second is empty for an nginx that has the module built in.

use strict;
use warnings;

use IO::Socket::INET;
use Test::More;

use Cos::Client;
use Cos::Util;

my $program = $ENV{COS_TEST_NGINX} // 'nginx';
my $module = $ENV{COS_TEST_MODULE} // ROOT . '/build/asan/ngx_http_cos_module.so';

# nginx itself is not sanitized, so the runtime has to be loaded ahead of it.
my ($runtime) = output({}, 'ldd', $module || $program) =~ /libasan\S* => (\S+)/;
my @command = (
    'env',
    $runtime ? "LD_PRELOAD=$runtime" : (),
    'ASAN_OPTIONS=fast_unwind_on_malloc=0:malloc_context_size=8:detect_odr_violation=0:exitcode=0',
    $program
);

# nginx leaks a little by design, so a leak counts only if the module is in its stack.
my $trouble = qr{
    \[(alert|emerg)\] | exited\ (on|with\ code\ [^0]) | runtime\ error
    | ERROR:\ AddressSanitizer | ^\ +\#\d.*ngx_(http_)?cos_
}mx;

my ($minor) = output({}, $program, '-v') =~ m{nginx/1\.(\d+)} or die "cannot run $program";

# $server is the inside of a server block that listens with and without TLS. $http goes before it.
sub new {
    my ($class, $server, $http) = @_;
    my $self = bless { dir => temp_dir(), server => $server, http => $http // '' }, $class;
    my @listeners = map { IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 1) } 1, 2;
    @$self{qw(port tls_port)} = map { $_->sockport } @listeners;
    return $self;
}

my $keys;

sub certificate {
    return $keys //= do {
        my $dir = temp_dir();
        my ($text, $status) = output({}, qw(openssl req -x509 -newkey ec -nodes -subj /CN=localhost),
            qw(-pkeyopt ec_paramgen_curve:prime256v1), -keyout => "$dir/key", -out => "$dir/cert");
        die $text if $status;
        $dir;
    };
}

sub arguments {
    my ($self) = @_;
    my $dir = certificate();
    my $load = $module ? qq{load_module "$module";} : '';
    my $user = $> ? '' : 'user root;';
    my $http2 = $minor < 25 ? ' http2;' : '; http2 on;';
    write_file("$self->{dir}/nginx.conf", <<"END");
$load
$user
daemon off;
pid nginx.pid;
error_log stderr info;
events {}
http {
    access_log access.log;
    client_body_temp_path temp;
    fastcgi_temp_path temp;
    proxy_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    ssl_certificate $dir/cert;
    ssl_certificate_key $dir/key;
    $self->{http}
    server {
        listen 127.0.0.1:$self->{port} sndbuf=16k rcvbuf=64k;
        listen 127.0.0.1:$self->{tls_port} sndbuf=16k rcvbuf=64k ssl$http2
        $self->{server}
    }
}
END
    return (-p => "$self->{dir}/", -c => 'nginx.conf', -e => 'stderr');
}

# What `nginx -t` says.
sub check {
    my ($self) = @_;
    my $text = output({}, @command, $self->arguments, '-t');
    die $text if $text =~ /\[alert\]|runtime error|ERROR: AddressSanitizer/;
    return $text;
}

my $running = 0;

# With `clock`, set_clock() can move nginx's time of day.
sub start {
    my ($self, %options) = @_;
    my @command = @command;
    if ($options{clock}) {
        my $shim = "$self->{dir}/clock.so";
        output({}, qw(cc -D_GNU_SOURCE -shared -fPIC -o), $shim, ROOT . '/lua-free-tests/support/shifted-clock.c');
        $self->set_clock(time);
        splice @command, -1, 0, 'LD_PRELOAD=' . join(':', $runtime // (), $shim), "CLOCK_SHIFTS=$self->{dir}";
    }
    $running++;
    $self->{pid} = spawn("$self->{dir}/error.log", {}, @command, $self->arguments);
    eval { wait_for('a worker', sub { $self->workers }) } or die $@, $self->log;
    return $self;
}

sub set_clock { write_file("$_[0]{dir}/nginx", $_[1] - time) }

sub log { read_file("$_[0]{dir}/error.log") }

sub await_log {
    my ($self, $pattern) = @_;
    return wait_for("$pattern in the log", sub { $self->log =~ $pattern });
}

# Every worker that has been started, oldest first.
sub workers { my @pids = $_[0]->log =~ /start worker process (\d+)/g }

sub reload { kill HUP => $_[0]{pid} }

sub origin {
    my ($self, $tls) = @_;
    return $tls ? "https://127.0.0.1:$self->{tls_port}" : "http://127.0.0.1:$self->{port}";
}

sub connect {
    my ($self, $tls) = @_;
    return Cos::Client->new($tls ? $self->{tls_port} : $self->{port}, $tls);
}

# The options of these two are those of Cos::Client's, and `tls`.
sub request {
    my ($self, $line, %options) = @_;
    return $self->connect($options{tls})->request($line, %options)->response;
}

sub websocket {
    my ($self, $path, %options) = @_;
    my $client = $self->connect($options{tls})->handshake($path, %options);
    my $response = $client->response;
    die "$path: $response->{status} $response->{body}" if $response->{status} != 101;
    return $client;
}

# Starts curl over HTTP/2, and returns a function that waits for its output and exit status.
sub curl {
    my ($self, $path, @arguments) = @_;
    my $out = File::Temp->new;
    my $pid = spawn("$out", {}, qw(curl -q --noproxy * -ks --http2), @arguments,
        $self->origin('tls') . $path);
    $self->{curl_pid} = $pid;
    return sub { my $status = reap($pid) >> 8; (read_file("$out"), $status) };
}

# Quits gracefully, which shows up any request that was left behind. This is one test.
sub stop {
    my ($self) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    $running--;
    kill QUIT => $self->{pid};
    my $status = reap(delete $self->{pid});
    ok(!$status && $self->log !~ $trouble, 'nginx ends with no alert, crash or leak') or diag $self->log;
}

sub DESTROY { diag $_[0]->log if $_[0]{pid} }

END {
    diag 'an nginx was not stopped, so its log was not checked' if $running;
    $? ||= 1 if $running;
}

1;
