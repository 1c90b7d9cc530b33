package Cos::Peer;

# The far end of a link, moved frame by frame: for seeing exactly what the module sends, and for
# doing what cosd never would.

use strict;
use warnings;

use Exporter qw(import);
use IO::Select;
use IO::Socket::UNIX;

use Cos::Stream;
use Cos::Util;

our @EXPORT = qw(fields WINDOW PIECE);

use constant { WINDOW => 256 * 1024, PIECE => 64 * 1024 };

my @names = qw(NONE HELLO PING PONG OPEN REPLY PART MESSAGE CREDIT CLOSE);
my %numbers = map { $names[$_] => $_ } 0 .. $#names;

sub fields { pack '(N/a*)*', @_ }

sub new {
    my ($class) = @_;
    my $path = temp_dir() . '/link.sock';
    my $listener = IO::Socket::UNIX->new(Local => $path, Listen => 16) or die "$path: $!";
    return bless { address => "unix:$path", listener => $listener }, $class;
}

sub called_within { IO::Select->new($_[0]{listener})->can_read($_[1]) }

# Takes the next connection, and returns the fields of its HELLO.
sub accept {
    my ($self) = @_;
    $self->called_within(PATIENCE) or die 'nginx did not connect';
    $self->{link} = Cos::Stream->new(scalar $self->{listener}->accept);
    return { unpack '(N/a*)*', $self->expect('HELLO') };
}

sub greet { $_[0]->accept; $_[0]->send(HELLO => fields(version => 1), 0) }

sub hang_up { (delete $_[0]{link})->close }

sub await_hang_up { (delete $_[0]{link})->take_rest }

sub frame {
    my ($self, $type, $payload, $channel) = @_;
    return pack 'NCNa*', length $payload, $numbers{$type} // $type, $channel // $self->{channel},
        $payload;
}

sub write { $_[0]{link}->write($_[1]); $_[0] }

# The channel is by default the one that was opened last.
sub send { $_[0]->write(frame(@_)) }

sub reply { my $self = shift; $self->send(REPLY => fields(@_)) }

sub close { $_[0]->send(CLOSE => pack 'na*', $_[1] // 1000, $_[2] // '') }

# (type, payload, channel) of the next frame, or nothing if none starts within $seconds. Passes
# over PING and earlier channels, and over CREDIT unless that is asked for.
sub next {
    my ($self, $seconds, $with_credit) = @_;
    my $link = $self->{link};
    until ($link->quiet_for($seconds // PATIENCE)) {
        my ($size, $type, $channel) = unpack 'NCN', $link->take(9) // die 'nginx hung up';
        my $payload = $link->take($size);
        $type = $names[$type];
        $self->send(PONG => '', 0), next if $type eq 'PING';
        next if $channel && $type ne 'OPEN' && $channel != $self->{channel};
        $self->{credit} += unpack 'N', $payload if $type eq 'CREDIT';
        return ($type, $payload, $channel) if $type ne 'CREDIT' || $with_credit;
    }
    return;
}

sub expect {
    my ($self, $expected) = @_;
    my ($type, $payload) = $self->next or die "no $expected came";
    die "$type came in place of $expected" if $type ne $expected;
    return $payload;
}

# Waits for an OPEN, greeting nginx first if need be. Returns its fields.
sub open {
    my ($self) = @_;
    $self->greet if !$self->{link};
    while (my ($type, $payload, $channel) = $self->next) {
        next if $type ne 'OPEN';
        @$self{qw(channel credit)} = ($channel, WINDOW);
        return { unpack '(N/a*)*', $payload };
    }
    die 'no OPEN came';
}

# Returns a client whose WebSocket is this peer's current channel.
sub websocket {
    my ($self, $nginx, $path, %options) = @_;
    my $client = $nginx->connect($options{tls})->handshake($path, %options);
    $self->open;
    $self->reply(status => 101, 'max-message' => 1 << 30);
    $client->head->{status} == 101 or die 'no upgrade';
    return $client;
}

# Skips to the current channel's CLOSE, and returns its code.
sub close_code {
    my ($self) = @_;
    while (my ($type, $payload) = $self->next) {
        return unpack 'n', $payload if $type eq 'CLOSE';
    }
    die 'no CLOSE came';
}

# Sends $$data as one message, cutting off what is sent, until no credit has come for $seconds.
sub stream {
    my ($self, $data, $seconds) = @_;
    while (length $$data) {
        if ($self->{credit} > 0) {
            my $piece = substr $$data, 0, PIECE, '';
            $self->send(length $$data ? 'PART' : 'MESSAGE', $piece);
            $self->{credit} -= 9 + length $piece;
            next;
        }
        my ($type) = $self->next($seconds, 'with credit') or last;
        die "$type came in place of CREDIT" if $type ne 'CREDIT';
    }
    return $self;
}

# Reads one message, returning credit for each piece.
sub message {
    my ($self) = @_;
    my $text = '';
    while (my ($type, $payload) = $self->next) {
        die "$type came in place of a piece" if $type !~ /^(PART|MESSAGE)$/;
        die 'too long a piece' if length $payload > PIECE;
        $text .= $payload;
        $self->send(CREDIT => pack 'N', 9 + length $payload);
        return $text if $type eq 'MESSAGE';
    }
    die 'no message came';
}

1;
