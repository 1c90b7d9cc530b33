package Cos::Daemon;

# The real cosd, with a Redis of its own.

use strict;
use warnings;

use Cos::Util;

my $bin = ROOT . '/build/bin';

delete @ENV{ grep { /^COS_(?!TEST_)/ } keys %ENV };

# %settings are for cosd.
sub new {
    my ($class, %settings) = @_;
    my $dir = temp_dir();
    my ($redis) = grep { -x } map { ("$_/redis-server", "$_/valkey-server") } split /:/, $ENV{PATH};
    spawn("$dir/redis.log", {}, $redis // die('found no redis-server'),
        '--port' => 0, '--dir' => $dir, '--unixsocket' => "$dir/redis.sock", '--save' => '');
    wait_for('Redis', sub { -S "$dir/redis.sock" });
    my %env = (COS_DATA => $dir, COS_REDIS => "unix:$dir/redis.sock", %settings);
    return bless { dir => $dir, env => \%env, address => "unix:$dir/link.sock" }, $class;
}

sub start {
    my ($self) = @_;
    my $log = "$self->{dir}/cosd.log";
    $self->{pid} = spawn($log, $self->{env}, "$bin/cosd");
    eval { wait_for('cosd', sub { eval { $self->ctl('list'); 1 } }) } or die $@, read_file($log);
    return $self;
}

sub signal { kill $_[1] => $_[0]{pid} }

sub stop {
    my ($self, $signal) = @_;
    $self->signal($signal // 'TERM');
    reap($self->{pid});
}

sub ctl {
    my ($self, @arguments) = @_;
    my ($text, $status) = output($self->{env}, "$bin/cosctl", @arguments);
    die "cosctl @arguments: $text" if $status;
    return $text =~ s/\n$//r;
}

sub bearer { (Authorization => 'Bearer ' . $_[0]->ctl(token => $_[1])) }

# Gives alice a gadget, and returns its id. $title is as in JSON.
sub push_gadget {
    my ($self, $title) = @_;
    my $dir = temp_dir();
    write_file("$dir/gadget.json", qq({"title": "@{[ $title // 'Echo' ]}"}));
    write_file("$dir/client.js", '');
    write_file("$dir/server.js", <<'END');
import { DurableObject } from "cloudflare:workers";
export class Gadget extends DurableObject {
  echo(value) { return value; }
  repeat(text, times) { return text.repeat(times); }
}
END
    return $self->ctl('--as' => 'alice', push => $dir);
}

1;
