package Cos::Pages;

# For the tests of cos_sandbox and cos_frame: files to serve, and reading what comes back.

use strict;
use warnings;

use Exporter qw(import);
use File::Basename qw(dirname);
use File::Path qw(make_path);
use IO::Compress::Gzip ();
use IO::Socket::UNIX;
use IO::Uncompress::Gunzip ();

use Cos::Client;
use Cos::Stream;
use Cos::Util;

our @EXPORT = qw(site gzip gunzip policy unwrap told curl_response);

# A folder with these files, by path.
sub site {
    my %files = @_;
    my $dir = temp_dir();
    make_path(dirname("$dir/$_")), write_file("$dir/$_", $files{$_}) for keys %files;
    return $dir;
}

sub gzip { IO::Compress::Gzip::gzip(\$_[0], \my $packed); $packed }
sub gunzip { IO::Uncompress::Gunzip::gunzip(\$_[0], \my $plain); $plain }

# The value of each directive of a response's last policy.
sub policy {
    my $last = (split /\n/, $_[0]{'content-security-policy'} // '')[-1] // '';
    return { map { /^(\S+) *(.*?) *$/ } split /; /, $last };
}

# The text that our page carries; or undef if it is not our page.
sub unwrap { (($_[0] // '') =~ m{\A<!doctype html>\n.*?</script>\n<plaintext hidden>(.*)\z}s)[0] }

# What a response tells our script: its `kind`, `folder`, `ticket` and so on.
sub told { +{ (($_[0]{body} =~ /^<html(.*)>$/m)[0] // '') =~ / data-(\w+)="([^"]*)"/g } }

# A request over HTTP/2, as Cos::Client gives a response, and with its `version`.
sub curl_response {
    my ($nginx, $path, @arguments) = @_;
    my ($head, $body) = split /\r\n\r\n/, ($nginx->curl($path, '-i', @arguments)->())[0], 2;
    my ($first, @lines) = split /\r\n/, $head;
    my ($version, $status) = split / /, $first;
    return { version => $version, status => $status, body => $body, map { split /: /, $_, 2 } @lines };
}

# An origin that says exactly what a test tells it to. `address` is for proxy_pass.
sub origin {
    my ($class) = @_;
    my $path = temp_dir() . '/origin.sock';
    my $listener = IO::Socket::UNIX->new(Local => $path, Listen => 8) or die "$path: $!";
    $listener->timeout(PATIENCE);
    return bless { listener => $listener, address => "http://unix:$path:" }, $class;
}

# The next connection from nginx, with its request's head as `request`.
sub accept {
    my ($self) = @_;
    my $stream = Cos::Stream->new($self->{listener}->accept // die 'nginx did not connect');
    $self->{request} = $stream->take_until("\r\n\r\n");
    return $stream;
}

# Passes a request through nginx, and answers it with a head and a body. Options: `status`, and
# those of Cos::Client's request.
sub answer {
    my ($self, $nginx, $line, $head, $body, %options) = @_;
    my $client = $nginx->connect->request($line, %options);
    my @head = ('HTTP/1.1 ' . ($options{status} // 200) . ' Said', @$head);
    $self->accept->write(join("\r\n", @head, 'Content-Length: ' . length $body, '', $body));
    return $client->response;
}

1;
