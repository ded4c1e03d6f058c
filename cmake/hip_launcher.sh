#!/bin/sh
# Runs a compile command. If that asks for HIP, hipcc takes the place of the C++ compiler.
#
# Usage: hip_launcher.sh HIPCC COMPILER COMMAND...
set -eu
hipcc=$1 compiler=$2
shift 2
case " $* " in
    *" -xhip "*)
        for word in "$@"; do
            shift
            if [ "$word" = "$compiler" ]; then word=$hipcc; fi
            set -- "$@" "$word"
        done
        export HIP_PLATFORM=amd
        ;;
esac
exec "$@"
