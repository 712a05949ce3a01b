# Completes gpukern's command line in fish.
# @NOTICE@

function __gpukern_compiler_options
    printf '%s\t\n' \
        @COMPILER@
end

# Prints a command's commands and options, or fails if there is no such command.
function __gpukern_names --argument-names path
    switch $path
        @NAMES@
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
        else if contains -- $word @SETTINGS_WITH_VALUES@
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
