# Completes gpukern's command line in fish.
# Written by `./dev manual`, from the sources and tools/manual: edit those.

function __gpukern_compiler_options
    printf '%s\t\n' \
        -D --define-macro -U --undefine-macro -I --include-path -isystem --system-include --idirafter -include \
        --pre-include -arch --gpu-architecture -code --gpu-code -gencode --generate-code --nvrtc-option --std \
        -use-fast-math --use_fast_math --ftz --prec-sqrt --prec-div --fmad --fno-signed-zeros --ffinite-math-only \
        -rdc --relocatable-device-code -dc --device-c -dw --device-w -ewp --extensible-whole-program -G \
        --device-debug -lineinfo --generate-line-info --dopt -Ofc --Ofast-compile --maxrregcount \
        --extra-device-vectorization --modify-stack-limit -jtd --jump-table-density --device-stack-protector \
        --frandom-seed --no-source-include --builtin-move-forward --builtin-initializer-list --restrict \
        -default-device --device-as-default-execution-space --device-int128 --device-float128 --split-compile \
        --minimal --simt-only --fmax-errors --Wconversion -w --disable-warnings -brief-diag --brief-diagnostics \
        -opt-info --optimization-info -Xptxas --ptxas-options -res-usage --resource-usage -warning-as-error --Werror \
        -err-no --display-error-number -no-err-no --no-display-error-number --diag-error --diag-suppress --diag-warn \
        --Xcudafe --ftemplate-depth --ftemplate-backtrace-limit --Wno-deprecated-declarations --Wreorder \
        --Wmissing-launch-bounds --time --fdevice-time-trace -Xcompiler --compiler-options
end

# Prints a command's commands and options, or fails if there is no such command.
function __gpukern_names --argument-names path
    switch $path
        case 'gpukern'
            printf '%s\t%s\n' \
                compile 'Produce PTX, cubins, fat binaries or LTO IR, through the cache' \
                warm 'Fill the cache for every variant and architecture, with no GPU' \
                inspect 'Tell what is cached and why not, and what each kernel uses; never compiles' \
                bench 'Run kernels on a GPU, check their answers, and time them' \
                tune 'Find the fastest correct variant on a GPU, and store the choice' \
                run 'Run an unmodified program with its NVRTC calls served from the cache' \
                cache 'Look after the cache' \
                --cache-dir 'The cache; by default ~/.cache/gpukern' \
                --max-size 'The cache\'s size limit; by default 10G' \
                --nvrtc 'NVRTC libraries or toolkit folders to use instead of the search' \
                --remote 'A second cache: a folder, http(s)://HOST/PATH or s3://BUCKET/PATH' \
                --push 'Also write to the remote' \
                --remote-timeout 'How long the remote may be silent; by default 3' \
                --allow-http-token 'Send the remote\'s token over plain http, where others can read it' \
                --read-only 'Use the cache, but write nothing to it' \
                --no-cache 'Neither read nor write the cache' \
                --no-compile 'Compile nothing; a miss is exit 4' \
                --tuning 'The file of tune\'s choices; by default beside each manifest' \
                --no-tuning 'Use the defaults, whatever tune has chosen' \
                -j 'Compiles at once; by default as cores, cgroup and memory allow' \
                --jobs 'Compiles at once; by default as cores, cgroup and memory allow' \
                --timeout 'The time that one compile may take; by default 1200' \
                --memory-limit 'The memory that one compile may take; by default 8G' \
                --json 'Print one JSON object, on failure too' \
                -q 'Print no progress, summaries or warnings' \
                --quiet 'Print no progress, summaries or warnings' \
                -v 'Print more: hits, reasons, every dependency' \
                --verbose 'Print more: hits, reasons, every dependency' \
                -h 'Print this help and exit' \
                --help 'Print this help and exit' \
                --version 'Print the version and exit'
        case 'gpukern compile'
            printf '%s\t%s\n' \
                -o 'A file, - for standard output, or a folder for several results' \
                --output 'A file, - for standard output, or a folder for several results' \
                --depfile 'Write the files that were read, in Make\'s syntax' \
                --shard 'Do only part I, from 0, of N; auto reads a Slurm array or a parallel GitLab job' \
                --arch 'compute_80, sm_90a, 80, 8.0, 70-120, all, all-major or native; by default compute_75' \
                --emit 'What to produce; a fatbin holds every architecture of a variant in one file' \
                --set 'Fill $KEY$, or fix a manifest\'s parameter' \
                --each 'One variant for each value of $KEY$; several multiply' \
                --each-define 'One variant for each value of a macro' \
                --header 'An in-memory header that #include "NAME" finds first' \
                --name 'Instantiate a name such as gather<float>, and keep its lowered name' \
                --kernel 'Only this kernel of a manifest, recording or bundle' \
                --map-folder 'Where a folder of a recording lies on this machine' \
                --opt 'none, basic, aggressive (the default) or advanced, whose fast math changes rounding' \
                --device-only 'Drop the host code from a file written for nvcc' \
                --no-default-includes 'Leave out the toolkit\'s headers and the stand-in standard headers' \
                --einsum 'Which axes belong together; quote it for the shell' \
                --shapes 'The shapes of the inputs, such as 64x32x8,8x16' \
                --strides 'In elements, such as 256x8x1,1x8; dense and row-major where left out' \
                --cache-dir 'The cache; by default ~/.cache/gpukern' \
                --max-size 'The cache\'s size limit; by default 10G' \
                --nvrtc 'NVRTC libraries or toolkit folders to use instead of the search' \
                --remote 'A second cache: a folder, http(s)://HOST/PATH or s3://BUCKET/PATH' \
                --push 'Also write to the remote' \
                --remote-timeout 'How long the remote may be silent; by default 3' \
                --allow-http-token 'Send the remote\'s token over plain http, where others can read it' \
                --read-only 'Use the cache, but write nothing to it' \
                --no-cache 'Neither read nor write the cache' \
                --no-compile 'Compile nothing; a miss is exit 4' \
                -j 'Compiles at once; by default as cores, cgroup and memory allow' \
                --jobs 'Compiles at once; by default as cores, cgroup and memory allow' \
                --timeout 'The time that one compile may take; by default 1200' \
                --memory-limit 'The memory that one compile may take; by default 8G' \
                --json 'Print one JSON object, on failure too' \
                -q 'Print no progress, summaries or warnings' \
                --quiet 'Print no progress, summaries or warnings' \
                -v 'Print more: hits, reasons, every dependency' \
                --verbose 'Print more: hits, reasons, every dependency' \
                -h 'Print this help and exit' \
                --help 'Print this help and exit' \
                --version 'Print the version and exit'
            __gpukern_compiler_options
        case 'gpukern warm'
            printf '%s\t%s\n' \
                -o 'Also write everything into one bundle' \
                --output 'Also write everything into one bundle' \
                --depfile 'Write the files that were read, in Make\'s syntax' \
                --shard 'Do only part I, from 0, of N; auto reads a Slurm array or a parallel GitLab job' \
                --arch 'compute_80, sm_90a, 80, 8.0, 70-120, all, all-major or native; by default compute_75' \
                --emit 'What to produce; a fatbin holds every architecture of a variant in one file' \
                --set 'Fill $KEY$, or fix a manifest\'s parameter' \
                --each 'One variant for each value of $KEY$; several multiply' \
                --each-define 'One variant for each value of a macro' \
                --header 'An in-memory header that #include "NAME" finds first' \
                --name 'Instantiate a name such as gather<float>, and keep its lowered name' \
                --kernel 'Only this kernel of a manifest, recording or bundle' \
                --map-folder 'Where a folder of a recording lies on this machine' \
                --opt 'none, basic, aggressive (the default) or advanced, whose fast math changes rounding' \
                --device-only 'Drop the host code from a file written for nvcc' \
                --no-default-includes 'Leave out the toolkit\'s headers and the stand-in standard headers' \
                --einsum 'Which axes belong together; quote it for the shell' \
                --shapes 'The shapes of the inputs, such as 64x32x8,8x16' \
                --strides 'In elements, such as 256x8x1,1x8; dense and row-major where left out' \
                --cache-dir 'The cache; by default ~/.cache/gpukern' \
                --max-size 'The cache\'s size limit; by default 10G' \
                --nvrtc 'NVRTC libraries or toolkit folders to use instead of the search' \
                --remote 'A second cache: a folder, http(s)://HOST/PATH or s3://BUCKET/PATH' \
                --push 'Also write to the remote' \
                --remote-timeout 'How long the remote may be silent; by default 3' \
                --allow-http-token 'Send the remote\'s token over plain http, where others can read it' \
                --read-only 'Use the cache, but write nothing to it' \
                --no-cache 'Neither read nor write the cache' \
                --no-compile 'Compile nothing; a miss is exit 4' \
                --tuning 'The file of tune\'s choices; by default beside each manifest' \
                --no-tuning 'Use the defaults, whatever tune has chosen' \
                -j 'Compiles at once; by default as cores, cgroup and memory allow' \
                --jobs 'Compiles at once; by default as cores, cgroup and memory allow' \
                --timeout 'The time that one compile may take; by default 1200' \
                --memory-limit 'The memory that one compile may take; by default 8G' \
                --json 'Print one JSON object, on failure too' \
                -q 'Print no progress, summaries or warnings' \
                --quiet 'Print no progress, summaries or warnings' \
                -v 'Print more: hits, reasons, every dependency' \
                --verbose 'Print more: hits, reasons, every dependency' \
                -h 'Print this help and exit' \
                --help 'Print this help and exit' \
                --version 'Print the version and exit'
            __gpukern_compiler_options
        case 'gpukern inspect'
            printf '%s\t%s\n' \
                --toolchains 'List every NVRTC that was found' \
                --devices 'List the GPUs and their limits' \
                --builtins 'List the built-in kernels' \
                --source 'Print the filled source' \
                --arch 'compute_80, sm_90a, 80, 8.0, 70-120, all, all-major or native; by default compute_75' \
                --emit 'What to produce; a fatbin holds every architecture of a variant in one file' \
                --set 'Fill $KEY$, or fix a manifest\'s parameter' \
                --each 'One variant for each value of $KEY$; several multiply' \
                --each-define 'One variant for each value of a macro' \
                --header 'An in-memory header that #include "NAME" finds first' \
                --name 'Instantiate a name such as gather<float>, and keep its lowered name' \
                --kernel 'Only this kernel of a manifest, recording or bundle' \
                --map-folder 'Where a folder of a recording lies on this machine' \
                --opt 'none, basic, aggressive (the default) or advanced, whose fast math changes rounding' \
                --device-only 'Drop the host code from a file written for nvcc' \
                --no-default-includes 'Leave out the toolkit\'s headers and the stand-in standard headers' \
                --einsum 'Which axes belong together; quote it for the shell' \
                --shapes 'The shapes of the inputs, such as 64x32x8,8x16' \
                --strides 'In elements, such as 256x8x1,1x8; dense and row-major where left out' \
                --cache-dir 'The cache; by default ~/.cache/gpukern' \
                --nvrtc 'NVRTC libraries or toolkit folders to use instead of the search' \
                --remote 'A second cache: a folder, http(s)://HOST/PATH or s3://BUCKET/PATH' \
                --remote-timeout 'How long the remote may be silent; by default 3' \
                --allow-http-token 'Send the remote\'s token over plain http, where others can read it' \
                --read-only 'Use the cache, but write nothing to it' \
                --no-cache 'Neither read nor write the cache' \
                --no-compile 'Compile nothing; a miss is exit 4' \
                --json 'Print one JSON object, on failure too' \
                -q 'Print no progress, summaries or warnings' \
                --quiet 'Print no progress, summaries or warnings' \
                -v 'Print more: hits, reasons, every dependency' \
                --verbose 'Print more: hits, reasons, every dependency' \
                -h 'Print this help and exit' \
                --help 'Print this help and exit' \
                --version 'Print the version and exit'
            __gpukern_compiler_options
        case 'gpukern bench'
            printf '%s\t%s\n' \
                --size 'Problem sizes, such as 1024,256M; K, M and G are powers of two' \
                --device 'The GPU, as `inspect --devices` counts them; by default 0' \
                --l2 'What the L2 cache holds when a run starts; by default cold' \
                --kernel-timeout 'The time that one run of a manifest\'s kernel may take; by default 10' \
                --csv 'Print CSV instead of a table' \
                --plot 'Draw rate against size, with the device\'s peak' \
                --compare 'Exit 1 if anything is slower than in an earlier --json, beyond the noise' \
                --op 'sum, min, max, mean, var, std, count, argmin, argmax, stats or all; by default sum,min,max' \
                --type 'f16, bf16, f32, f64, i32, i64 or all; by default f32' \
                --input 'Reduce a .npy file, or a raw one of the --type, instead of random values' \
                --ddof 'var and std divide by the length less N; by default 0' \
                --offset 'Start the input N elements after an aligned address' \
                --arch 'compute_80, sm_90a, 80, 8.0, 70-120, all, all-major or native; by default compute_75' \
                --emit 'What the driver is given; by default a cubin' \
                --set 'Fill $KEY$, or fix a manifest\'s parameter' \
                --each 'One variant for each value of $KEY$; several multiply' \
                --each-define 'One variant for each value of a macro' \
                --header 'An in-memory header that #include "NAME" finds first' \
                --name 'Instantiate a name such as gather<float>, and keep its lowered name' \
                --kernel 'Only this kernel of a manifest, recording or bundle' \
                --opt 'none, basic, aggressive (the default) or advanced, whose fast math changes rounding' \
                --device-only 'Drop the host code from a file written for nvcc' \
                --no-default-includes 'Leave out the toolkit\'s headers and the stand-in standard headers' \
                --einsum 'Which axes belong together; quote it for the shell' \
                --shapes 'The shapes of the inputs, such as 64x32x8,8x16' \
                --strides 'In elements, such as 256x8x1,1x8; dense and row-major where left out' \
                --cache-dir 'The cache; by default ~/.cache/gpukern' \
                --max-size 'The cache\'s size limit; by default 10G' \
                --nvrtc 'NVRTC libraries or toolkit folders to use instead of the search' \
                --remote 'A second cache: a folder, http(s)://HOST/PATH or s3://BUCKET/PATH' \
                --push 'Also write to the remote' \
                --remote-timeout 'How long the remote may be silent; by default 3' \
                --allow-http-token 'Send the remote\'s token over plain http, where others can read it' \
                --read-only 'Use the cache, but write nothing to it' \
                --no-cache 'Neither read nor write the cache' \
                --no-compile 'Compile nothing; a miss is exit 4' \
                --tuning 'The file of tune\'s choices; by default beside each manifest' \
                --no-tuning 'Use the defaults, whatever tune has chosen' \
                -j 'Compiles at once; by default as cores, cgroup and memory allow' \
                --jobs 'Compiles at once; by default as cores, cgroup and memory allow' \
                --timeout 'The time that one compile may take; by default 1200' \
                --memory-limit 'The memory that one compile may take; by default 8G' \
                --json 'Print one JSON object, on failure too' \
                -q 'Print no progress, summaries or warnings' \
                --quiet 'Print no progress, summaries or warnings' \
                -v 'Print more: hits, reasons, every dependency' \
                --verbose 'Print more: hits, reasons, every dependency' \
                -h 'Print this help and exit' \
                --help 'Print this help and exit' \
                --version 'Print the version and exit'
            __gpukern_compiler_options
        case 'gpukern tune'
            printf '%s\t%s\n' \
                --budget 'Stop searching in time for this, such as 90s or 10m; by default there is no limit' \
                --strategy 'Try all variants, or a quarter at most; auto tries all of 64 or fewer' \
                --exhaustive 'The same as --strategy exhaustive' \
                --seed 'Decides where a search starts; by default 0' \
                --top 'How many variants the table shows; by default 5' \
                --restart 'Measure again what an interrupted run has measured' \
                --no-store 'Only report, and leave the tuning file as it is' \
                --size 'Problem sizes, such as 1024,256M; K, M and G are powers of two' \
                --device 'The GPU, as `inspect --devices` counts them; by default 0' \
                --l2 'What the L2 cache holds when a run starts; by default cold' \
                --kernel-timeout 'The time that one run of a manifest\'s kernel may take; by default 10' \
                --arch 'compute_80, sm_90a, 80, 8.0, 70-120, all, all-major or native; by default compute_75' \
                --emit 'What the driver is given; by default a cubin' \
                --set 'Fill $KEY$, or fix a manifest\'s parameter' \
                --each 'One variant for each value of $KEY$; several multiply' \
                --each-define 'One variant for each value of a macro' \
                --header 'An in-memory header that #include "NAME" finds first' \
                --name 'Instantiate a name such as gather<float>, and keep its lowered name' \
                --kernel 'Only this kernel of a manifest, recording or bundle' \
                --opt 'none, basic, aggressive (the default) or advanced, whose fast math changes rounding' \
                --device-only 'Drop the host code from a file written for nvcc' \
                --no-default-includes 'Leave out the toolkit\'s headers and the stand-in standard headers' \
                --einsum 'Which axes belong together; quote it for the shell' \
                --shapes 'The shapes of the inputs, such as 64x32x8,8x16' \
                --strides 'In elements, such as 256x8x1,1x8; dense and row-major where left out' \
                --cache-dir 'The cache; by default ~/.cache/gpukern' \
                --max-size 'The cache\'s size limit; by default 10G' \
                --nvrtc 'NVRTC libraries or toolkit folders to use instead of the search' \
                --remote 'A second cache: a folder, http(s)://HOST/PATH or s3://BUCKET/PATH' \
                --push 'Also write to the remote' \
                --remote-timeout 'How long the remote may be silent; by default 3' \
                --allow-http-token 'Send the remote\'s token over plain http, where others can read it' \
                --read-only 'Use the cache, but write nothing to it' \
                --no-cache 'Neither read nor write the cache' \
                --no-compile 'Compile nothing; a miss is exit 4' \
                --tuning 'The file of tune\'s choices; by default beside each manifest' \
                --no-tuning 'Use the defaults, whatever tune has chosen' \
                -j 'Compiles at once; by default as cores, cgroup and memory allow' \
                --jobs 'Compiles at once; by default as cores, cgroup and memory allow' \
                --timeout 'The time that one compile may take; by default 1200' \
                --memory-limit 'The memory that one compile may take; by default 8G' \
                --json 'Print one JSON object, on failure too' \
                -q 'Print no progress, summaries or warnings' \
                --quiet 'Print no progress, summaries or warnings' \
                -v 'Print more: hits, reasons, every dependency' \
                --verbose 'Print more: hits, reasons, every dependency' \
                -h 'Print this help and exit' \
                --help 'Print this help and exit' \
                --version 'Print the version and exit'
            __gpukern_compiler_options
        case 'gpukern run'
            printf '%s\t%s\n' \
                --record 'Add each compile to a recording for `warm`' \
                --cache-dir 'The cache; by default ~/.cache/gpukern' \
                --max-size 'The cache\'s size limit; by default 10G' \
                --remote 'A second cache: a folder, http(s)://HOST/PATH or s3://BUCKET/PATH' \
                --push 'Also write to the remote' \
                --remote-timeout 'How long the remote may be silent; by default 3' \
                --allow-http-token 'Send the remote\'s token over plain http, where others can read it' \
                --read-only 'Use the cache, but write nothing to it' \
                --no-cache 'Neither read nor write the cache' \
                --no-compile 'Compile nothing; a miss is exit 4' \
                --tuning 'The file of tune\'s choices; by default beside each manifest' \
                --no-tuning 'Use the defaults, whatever tune has chosen' \
                -q 'Print no progress, summaries or warnings' \
                --quiet 'Print no progress, summaries or warnings' \
                -v 'Print more: hits, reasons, every dependency' \
                --verbose 'Print more: hits, reasons, every dependency' \
                -h 'Print this help and exit' \
                --help 'Print this help and exit' \
                --version 'Print the version and exit'
        case 'gpukern cache'
            printf '%s\t%s\n' \
                stats 'Show the cache\'s size, its hit rate and the compile time that it saved' \
                verify 'Check every file; damage is exit 1' \
                trim 'Remove the least recently used entries, and what killed processes left' \
                clear 'Remove every entry, and the statistics' \
                --cache-dir 'The cache; by default ~/.cache/gpukern' \
                --max-size 'The cache\'s size limit; by default 10G' \
                --nvrtc 'NVRTC libraries or toolkit folders to use instead of the search' \
                --remote 'A second cache: a folder, http(s)://HOST/PATH or s3://BUCKET/PATH' \
                --push 'Also write to the remote' \
                --remote-timeout 'How long the remote may be silent; by default 3' \
                --allow-http-token 'Send the remote\'s token over plain http, where others can read it' \
                --read-only 'Use the cache, but write nothing to it' \
                --no-cache 'Neither read nor write the cache' \
                --no-compile 'Compile nothing; a miss is exit 4' \
                --tuning 'The file of tune\'s choices; by default beside each manifest' \
                --no-tuning 'Use the defaults, whatever tune has chosen' \
                -j 'Compiles at once; by default as cores, cgroup and memory allow' \
                --jobs 'Compiles at once; by default as cores, cgroup and memory allow' \
                --timeout 'The time that one compile may take; by default 1200' \
                --memory-limit 'The memory that one compile may take; by default 8G' \
                --json 'Print one JSON object, on failure too' \
                -q 'Print no progress, summaries or warnings' \
                --quiet 'Print no progress, summaries or warnings' \
                -v 'Print more: hits, reasons, every dependency' \
                --verbose 'Print more: hits, reasons, every dependency' \
                -h 'Print this help and exit' \
                --help 'Print this help and exit' \
                --version 'Print the version and exit'
        case 'gpukern cache stats'
            printf '%s\t%s\n' \
                --cache-dir 'The cache; by default ~/.cache/gpukern' \
                --max-size 'The cache\'s size limit; by default 10G' \
                --read-only 'Use the cache, but write nothing to it' \
                --json 'Print one JSON object, on failure too' \
                -q 'Print no progress, summaries or warnings' \
                --quiet 'Print no progress, summaries or warnings' \
                -h 'Print this help and exit' \
                --help 'Print this help and exit' \
                --version 'Print the version and exit'
        case 'gpukern cache verify'
            printf '%s\t%s\n' \
                --repair 'Remove what is damaged' \
                --cache-dir 'The cache; by default ~/.cache/gpukern' \
                --read-only 'Use the cache, but write nothing to it' \
                -j 'Compiles at once; by default as cores, cgroup and memory allow' \
                --jobs 'Compiles at once; by default as cores, cgroup and memory allow' \
                --json 'Print one JSON object, on failure too' \
                -q 'Print no progress, summaries or warnings' \
                --quiet 'Print no progress, summaries or warnings' \
                -h 'Print this help and exit' \
                --help 'Print this help and exit' \
                --version 'Print the version and exit'
        case 'gpukern cache trim'
            printf '%s\t%s\n' \
                --older-than 'Also remove what was last used longer ago, such as 12h or 30d' \
                --cache-dir 'The cache; by default ~/.cache/gpukern' \
                --max-size 'The cache\'s size limit; by default 10G' \
                --read-only 'Use the cache, but write nothing to it' \
                --json 'Print one JSON object, on failure too' \
                -q 'Print no progress, summaries or warnings' \
                --quiet 'Print no progress, summaries or warnings' \
                -h 'Print this help and exit' \
                --help 'Print this help and exit' \
                --version 'Print the version and exit'
        case 'gpukern cache clear'
            printf '%s\t%s\n' \
                --cache-dir 'The cache; by default ~/.cache/gpukern' \
                --read-only 'Use the cache, but write nothing to it' \
                --json 'Print one JSON object, on failure too' \
                -q 'Print no progress, summaries or warnings' \
                --quiet 'Print no progress, summaries or warnings' \
                -h 'Print this help and exit' \
                --help 'Print this help and exit' \
                --version 'Print the version and exit'
        case '*'
            return 1
    end
end

function __gpukern_offer_names --argument-names typed
    set -l path gpukern
    set -l is_value false
    for word in $argv[2..]
        if $is_value
            set is_value false
        else if contains -- $word --cache-dir --max-size --nvrtc --remote --remote-timeout --tuning -j --jobs --timeout --memory-limit
            set is_value true
        else if __gpukern_names "$path $word" >/dev/null
            set path "$path $word"
        end
    end
    if string match -q -- '-*' $typed; or not __gpukern_names $path | string match -v -- '-*'
        __gpukern_names $path | string match -- '-*'
    end
end

# Fish's own list of paths is what it offers to a command that it does not know.
function __gpukern_offer_paths --argument-names kind kept typed
    set -l start (string sub -s (math (string length -- "$kept") + 1) -- "$typed")
    set -l escaped (string escape -n -- "$start" | string replace -r '^\\\\~/' '~/' | string replace -r '^\\\\\$' '$$')
    for path in (complete -C "__gpukern_path $escaped")
        if test $kind = files; or string match -qr '/(\t|$)' -- $path
            printf '%s\n' "$kept$path"
        end
    end
end

function __gpukern_complete
    set -l before (commandline -opc)
    set -l typed (commandline -ot)
    set -l after (commandline -op)
    set -e after[1..(count $before $typed)]
    set -l program (string replace -r '^~/' "$HOME/" -- $before[1])
    set -e before[1]
    set -l answer names
    if type -q -- $program
        set answer ($program __complete (count $before) $before "$typed" $after 2>/dev/null </dev/null)
    end

    switch "$answer[1]"
        case names
            __gpukern_offer_names "$typed" $before
        case program
            set -l line (string escape -- $before[(math $answer[2] + 1)..]) (commandline -ct)
            complete -C "$line"
        case files folders
            __gpukern_offer_paths $answer[1] $answer[2] "$typed"
    end
    for offer in $answer[3..]
        printf '%s\n' "$answer[2]$offer"
    end
end

complete -c gpukern -f -a '(__gpukern_complete)'
