package Cos::Util;

# Files, processes and waiting, for the other modules here and for the tests.

use strict;
use warnings;

use Cwd qw(abs_path);
use Exporter qw(import);
use File::Basename qw(dirname);
use File::Temp qw(tempdir);
use POSIX qw(WNOHANG _exit);
use Time::HiRes qw(sleep time);

our @EXPORT = qw(ROOT PATIENCE temp_dir read_file write_file spawn output reap wait_for);

use constant ROOT => abs_path(dirname(__FILE__) . '/../../..');

# How long anything that should happen may take on a loaded machine.
use constant PATIENCE => 30;

$ENV{PATH} = ROOT . "/build/tools/bin:$ENV{PATH}:/usr/sbin";
$SIG{PIPE} = 'IGNORE';

my %children;

# Not in TMPDIR, which may be too long for a socket's path.
sub temp_dir { tempdir('cos-XXXXXX', DIR => '/tmp', CLEANUP => 1) }

sub read_file {
    my ($path) = @_;
    open my $file, '<:raw', $path or return '';
    local $/;
    return <$file> // '';
}

sub write_file {
    my ($path, $text) = @_;
    open my $file, '>:raw', $path or die "$path: $!";
    print $file $text;
    close $file or die "$path: $!";
    return $path;
}

# Starts a process group that appends its output to $log, and ends with the test at the latest.
sub spawn {
    my ($log, $env, @command) = @_;
    my $pid = fork // die "fork: $!";
    if (!$pid) {
        setpgrp;
        @ENV{ keys %$env } = values %$env;
        open STDOUT, '>>', $log and open STDERR, '>&', \*STDOUT
            and exec 'setpriv', '--pdeathsig', 'TERM', @command;
        _exit(127);
    }
    $children{$pid} = 1;
    return $pid;
}

# Returns the exit status.
sub reap {
    my ($pid) = @_;
    wait_for("process $pid to end", sub { waitpid($pid, WNOHANG) > 0 });
    delete $children{$pid};
    return $?;
}

# Runs a command. Returns its output, and in a list its exit status too.
sub output {
    my ($env, @command) = @_;
    my $log = File::Temp->new;
    my $status = reap(spawn("$log", $env, @command));
    return wantarray ? (read_file("$log"), $status) : read_file("$log");
}

sub wait_for {
    my ($what, $condition) = @_;
    my $deadline = time + PATIENCE;
    while (1) {
        my $result = $condition->();
        return $result if $result;
        die "gave up waiting for $what" if time > $deadline;
        sleep 0.01;
    }
}

END { kill KILL => map { -$_ } keys %children }

1;
