package Cos::Stream;

# A socket on which nothing waits for ever.

use strict;
use warnings;

use Errno qw(EAGAIN);
use IO::Select;

use Cos::Util;

sub new {
    my ($class, $socket) = @_;
    $socket->blocking(0);
    return bless { socket => $socket, in => '' }, $class;
}

# Reads some more. Returns 0 at the end of the stream, and undef if nothing came in time.
sub fill {
    my ($self, $seconds) = @_;
    while (1) {
        my $count = sysread $self->{socket}, $self->{in}, 1 << 16, length $self->{in};
        return $count // 0 if defined $count || $! != EAGAIN;
        IO::Select->new($self->{socket})->can_read($seconds) or return undef;
    }
}

sub more { $_[0]->fill(PATIENCE) // die 'nothing came' }

# Returns undef if the stream ends first.
sub take {
    my ($self, $size) = @_;
    $self->more or return undef while length $self->{in} < $size;
    return substr $self->{in}, 0, $size, '';
}

sub take_until {
    my ($self, $end) = @_;
    $self->more or return undef while index($self->{in}, $end) < 0;
    return $self->take(index($self->{in}, $end) + length $end);
}

sub take_rest {
    my ($self) = @_;
    1 while $self->more;
    return $self->take(length $self->{in});
}

sub quiet_for {
    my ($self, $seconds) = @_;
    return $self->{in} eq '' && !defined $self->fill($seconds);
}

# Writes until the other end has taken nothing for $seconds, and returns what is left.
sub offer {
    my ($self, $data, $seconds) = @_;
    my $offset = 0;
    while ($offset < length $data) {
        my $count = syswrite $self->{socket}, $data, 1 << 16, $offset;
        $offset += $count // 0;
        next if defined $count;
        last if $! != EAGAIN || !IO::Select->new($self->{socket})->can_write($seconds);
    }
    return substr $data, $offset;
}

sub write {
    my ($self, $data) = @_;
    $self->offer($data, PATIENCE) eq '' or die "cannot write: $!";
    return $self;
}

sub close { $_[0]{socket}->close }

1;
