package Cos::Client;

# An HTTP/1.1 and WebSocket client that sends exactly what it is told to.

use strict;
use warnings;

use Exporter qw(import);
use IO::Socket::INET;
use IO::Socket::SSL;
use Socket qw(IPPROTO_TCP TCP_NODELAY);

use parent 'Cos::Stream';

our @EXPORT = qw(frame FIN TEXT BINARY CLOSE PING PONG);

use constant { FIN => 0x80, TEXT => 1, BINARY => 2, CLOSE => 8, PING => 9, PONG => 10 };

sub new {
    my ($class, $port, $tls) = @_;
    my $socket = IO::Socket::INET->new(Proto => 'tcp') or die "socket: $@";

    # Small buffers let a test fill them.
    $socket->sockopt($_, 1 << 16) for SO_RCVBUF, SO_SNDBUF;
    $socket->setsockopt(IPPROTO_TCP, TCP_NODELAY, 1);
    $socket->connect($port, inet_aton('127.0.0.1')) or die "connect: $!";
    IO::Socket::SSL->start_SSL($socket, SSL_verify_mode => SSL_VERIFY_NONE, SSL_ca => [])
        or die $SSL_ERROR
        if $tls;
    my $self = $class->SUPER::new($socket);
    $self->{host} = "127.0.0.1:$port";
    return $self;
}

# Options: `headers` (undef leaves one out, and an array repeats it), `body`, `version`, and
# `after`, for bytes that follow in the same write.
sub request {
    my ($self, $line, %options) = @_;
    my %headers = (
        Host => $self->{host},
        defined $options{body} ? ('Content-Length' => length $options{body}) : (),
        %{ $options{headers} // {} }
    );
    my $text = "$line HTTP/" . ($options{version} // '1.1') . "\r\n";
    for my $name (sort keys %headers) {
        my $value = $headers{$name} // next;
        $text .= "$name: $_\r\n" for ref $value ? @$value : $value;
    }
    $self->{head_only} = $line =~ /^HEAD/;
    return $self->write("$text\r\n" . ($options{body} // '') . ($options{after} // ''));
}

sub handshake {
    my ($self, $path, %options) = @_;
    my %headers = (
        Connection => 'Upgrade',
        Upgrade => 'websocket',
        'Sec-WebSocket-Key' => 'dGhlIHNhbXBsZSBub25jZQ==',
        'Sec-WebSocket-Version' => 13,
        %{ $options{headers} // {} }
    );
    return $self->request(($options{method} // 'GET') . " $path", %options, headers => \%headers);
}

# { status, and each header by its name in lower case }. Repeated headers are joined by newlines.
sub head {
    my ($self) = @_;
    my ($first, @lines) = split /\r\n/, $self->take_until("\r\n\r\n") // die 'no response';
    my %response = (status => (split / /, $first)[1]);
    for (@lines) {
        my ($name, $value) = split /: /, $_, 2;
        $response{ lc $name } = join "\n", $response{ lc $name } // (), $value;
    }
    return \%response;
}

# Returns undef if the body is broken off.
sub body {
    my ($self, $head) = @_;
    return '' if $self->{head_only} || $head->{status} =~ /^(101|204|304)$/;
    return $self->take($head->{'content-length'}) if defined $head->{'content-length'};
    return $self->take_rest if !$head->{'transfer-encoding'};
    my $body = '';
    while (1) {
        my $chunk = $self->chunk // return undef;
        return $body if $chunk eq '';
        $body .= $chunk;
    }
}

sub chunk {
    my ($self) = @_;
    my $size = hex(($self->take_until("\r\n") // return undef) =~ s/\r\n//r);
    return substr $self->take($size + 2) // (return undef), 0, $size;
}

sub response {
    my ($self) = @_;
    my $head = $self->head;
    return { %$head, body => $self->body($head) };
}

# A masked frame. $first is its first byte.
sub frame {
    my ($first, $payload) = @_;
    my $size = length $payload;
    my $length =
          $size < 126   ? pack('C', 0x80 | $size)
        : $size < 65536 ? pack('Cn', 0xfe, $size)
        :                 pack('CQ>', 0xff, $size);
    my $mask = "\x37\xfa\x21\x3d";
    return chr($first) . $length . $mask . ($payload ^ substr $mask x ($size / 4 + 1), 0, $size);
}

sub send { $_[0]->write(frame(FIN | TEXT, $_[1])) }

# (first byte, payload), or nothing at the end of the stream.
sub next_frame {
    my ($self) = @_;
    my ($first, $size) = unpack 'CC', $self->take(2) // return;
    die 'a masked frame from the server' if $size & 0x80;
    $size = unpack $size == 126 ? 'n' : 'Q>', $self->take($size == 126 ? 2 : 8) if $size > 125;
    return ($first, $self->take($size) // return);
}

sub message {
    my ($self) = @_;
    my ($text, $expected) = ('', TEXT);
    while (my ($first, $payload) = $self->next_frame) {
        $self->write(frame(FIN | PONG, $payload)), next if $first == (FIN | PING);
        die "frame $first in place of a message: $payload" if ($first & ~FIN) != $expected;
        $text .= $payload;
        return $text if $first & FIN;
        $expected = 0;
    }
    die 'the socket closed in place of a message';
}

# Skips to the Close frame. Returns its code, 1005 if it has none, or 1006 if there is no frame.
sub close_code {
    my ($self) = @_;
    while (my ($first, $payload) = $self->next_frame) {
        next if $first != (FIN | CLOSE);
        return 1005 if $payload eq '';
        (my $code, $self->{reason}) = unpack 'na*', $payload;
        return $code;
    }
    return 1006;
}

# A Cap'n Web call on the main interface, with JSON arguments. Returns the JSON of its result.
sub call {
    my ($self, $method, $arguments) = @_;
    return $self->send(qq{["push",["pipeline",0,["$method"],[$arguments]]]})->pull;
}

# The result of the call that was pushed last.
sub pull {
    my ($self) = @_;
    my $id = ++$self->{calls};
    my $message = $self->send(qq{["pull",$id]})->message;
    return $message =~ /^\["resolve",$id,(.*)\]$/s ? $1 : $message;
}

1;
