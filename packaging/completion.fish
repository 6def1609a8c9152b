# The program gives a candidate on each line, and last a number, which is 0 for file names.
function __cnr_agent_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex -- '^~' "$HOME" $words[1])
    set -l lines ($program __complete $words[2..] "$typed" 2>/dev/null)
    set -l flag (string match --regex -- '^--[^=]*=' "$typed")
    if test "$lines[-1]" = :0
        set lines (__fish_complete_path (string replace --regex -- '^--[^=]*=' '' "$typed"))
    else
        set --erase lines[-1]
    end
    string join \n -- "$flag"$lines
end

complete --command cnr-agent --no-files --arguments '(__cnr_agent_complete)'
