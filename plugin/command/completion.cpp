#include "command/completion.h"

#include "command/commands.h"
#include "jobs/procedures.h"

namespace correlate::command {
namespace {

using Takes = Option::Takes;

std::string joined(const std::vector<std::string>& words) {
  std::string all;
  for (const std::string& word : words) all += (all.empty() ? "" : " ") + word;
  return all;
}

std::string in_quotes(const std::string& text) {
  return taken(g_shell_quote(text.c_str()));
}

// Without the list of choices, and without what zsh takes for syntax.
std::string short_help(const Option& option) {
  std::string help = option.parameter != nullptr ? _(option.parameter->help) : option.help;
  std::erase_if(help, [](char letter) { return letter == '[' || letter == ']' || letter == '\\'; });
  return help;
}

std::string for_bash() {
  std::string cases, names;
  for (const Command& command : commands()) {
    std::string all = "--help";
    for (const Option& option : options_of(command)) {
      all += format(" --%s", option.name);
      if (option.takes == Takes::nothing) continue;
      const std::string action = option.takes == Takes::file     ? ""
                                 : option.takes == Takes::folder ? "compopt +o default -o dirnames"
                                 : option.words.empty()          ? "compopt +o default"
                                                                 : "words=" + in_quotes(joined(option.words));
      cases += format("    '%s --%s') %s ;;\n", command.word, option.name, action.c_str());
    }
    cases += format("    '%s '*) [[ $word == -* ]] && words='%s' ;;\n", command.word, all.c_str());
    names += format("%s ", command.word);
  }
  return format(R"(_gimp_correlate() {
  local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} words=
  if [[ $word == = ]]; then word=; elif [[ $option == = ]]; then option=${COMP_WORDS[COMP_CWORD - 2]}; fi
  case "${COMP_WORDS[1]} $option" in
%s  esac
  if ((COMP_CWORD == 1)); then words='%s--help --version'; fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _gimp_correlate gimp-correlate
)",
                cases.c_str(), names.c_str());
}

std::string for_zsh() {
  std::string cases, names;
  for (const Command& command : commands()) {
    cases += format("  %s) _arguments -S --help", command.word);
    for (const Option& option : options_of(command)) {
      const std::string action = option.takes == Takes::file     ? "_files"
                                 : option.takes == Takes::folder ? "_files -/"
                                 : option.words.empty()          ? " "
                                                                 : '(' + joined(option.words) + ')';
      cases +=
          " \\\n    " + in_quotes(option.takes == Takes::nothing
                                      ? format("--%s[%s]", option.name, short_help(option).c_str())
                                      : format("--%s=[%s]:%s:%s", option.name, short_help(option).c_str(),
                                               option.placeholder, action.c_str()));
    }
    cases += command.operands != nullptr ? " '*:file:_files' ;;\n" : " ;;\n";
    names +=
        "\n    " + in_quotes(format("%s:%s", command.word, _(find_procedure(command.procedure).summary)));
  }
  return format(R"(#compdef gimp-correlate
if ((CURRENT == 2)); then
  local -a names=(%s)
  _describe command names
  return
fi
shift words
((CURRENT--))
case $words[1] in
%sesac
)",
                names.c_str(), cases.c_str());
}

std::string for_fish() {
  std::string script;
  for (const Command& command : commands()) {
    script += format("complete -c gimp-correlate -n __fish_use_subcommand -f -a %s -d %s\n", command.word,
                     in_quotes(_(find_procedure(command.procedure).summary)).c_str());
    for (const Option& option : options_of(command)) {
      const std::string value = option.takes == Takes::nothing  ? ""
                                : option.takes == Takes::file   ? " -r"
                                : option.takes == Takes::folder ? " -x -a '(__fish_complete_directories)'"
                                                                : " -x -a " + in_quotes(joined(option.words));
      script += format("complete -c gimp-correlate -n '__fish_seen_subcommand_from %s' -l %s%s -d %s\n",
                       command.word, option.name, value.c_str(), in_quotes(short_help(option)).c_str());
    }
  }
  return script;
}

}  // namespace

std::string completion_script(const std::string& shell) {
  if (shell == "bash") return for_bash();
  if (shell == "zsh") return for_zsh();
  if (shell != "fish") refuse(_("--completion needs one of bash, zsh and fish."));
  return for_fish();
}

}  // namespace correlate::command
