set -g __tandem_tag '@TAG@'
set -g __tandem_n 0
set -g __tandem_ended
set -g __tandem_lent
function __tandem_mark
    builtin printf '\033]133;%s;%s;%s' $argv[1] $__tandem_tag $argv[2]
    set -l text (string replace -a % %25 -- $argv[3] | string replace -a \a %07 | string replace -a \e %1B | string replace -a \r %0D)
    set -q text[1]; and builtin printf %s $text[1]
    set -q text[2]; and builtin printf '\n%s' $text[2..-1]
    builtin printf '\007'
end
function __tandem_end
    set -g __tandem_n (math $__tandem_n + 1)
    set -q TMUX; and builtin printf '\033]7;tandem:@LEVEL@;%s;%s;%s\007' $__tandem_n $argv[1] (string escape --style=url -- $PWD)
    __tandem_mark D "$__tandem_n;$argv[1];" $PWD
    for name in $__tandem_lent
        set -l saved __tandem_saved_$name
        if test "$$name" = cat
            set -eg $name
            set -q $saved; and set -gx $name $$saved
        end
        set -e $saved
    end
    set -g __tandem_lent
end
function __tandem_begin --on-event fish_preexec
    set -q TMUX; and builtin printf '\033]7;tandem:@LEVEL@;run\007'
    __tandem_mark C '' $argv[1]
end
function __tandem_after --on-event fish_postexec
    set -l code $status
    # An exit has not ended until the shell has, or has refused to.
    string match -qr '^\s*exit(\s+\S+)?\s*$' -- $argv[1]; and return
    __tandem_end $code
    set -g __tandem_ended 1
end
function __tandem_editing --on-event fish_prompt --on-event fish_cancel
    set -q __tandem_ended[1]; or __tandem_end 0
    set -g __tandem_ended
    # It would overwrite what tmux keeps for Tandem.
    set -q TMUX; and functions -e __fish_update_cwd_osc
    for mode in default insert
        bind -M $mode \e\[23\;8~ __tandem_agent
        bind -M $mode \e\[21\;8~ __tandem_report
    end
    __tandem_mark B '' ''
end
function __tandem_report
    __tandem_mark R '' (commandline | string collect)
end
# fish keeps a line with a mistake in its editor, so eval reports the mistake and sets a status.
# The leading space keeps the line out of the history.
function __tandem_agent
    set -l text (commandline | string replace -rf '.*%<(.*)%>.*' '$1' | string replace -a %09 \t | string replace -a %0A \n | string replace -a %25 % | string collect)
    test -n "$text"; or return
    commandline -r -- "$text"
    commandline --is-valid 2>/dev/null
    switch $status
        case 1
            set text "eval "(string escape -- $text)
        case 2
            __tandem_mark P '' ''
            return
    end
    for name in @PAGERS@
        set -qg $name; and set -g __tandem_saved_$name $$name
        set -gx $name cat
        set -a __tandem_lent $name
    end
    commandline -r -- " $text"
    commandline -f execute
end
__tandem_mark H 'fish;' "$USER;$HOME"
