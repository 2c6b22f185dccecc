#include "tests/helpers.hpp"

namespace cllife {
namespace {

const std::string install = "cmake --install " CLLIFE_BUILD " --prefix $PWD/prefix >/dev/null || exit\n";

TEST(Install, GivesAProgramThatFindsItsPartsAndData) {
  const auto result = Scratch().shell(install + R"(mv prefix moved; PATH=$PWD/moved/bin:$PATH
    cllife litmus --driver $FAULTY --runs 1 && cllife fuzz --driver $FAULTY --programs 50 --jobs 2 || exit
    source moved/share/bash-completion/completions/cllife
    COMP_WORDS=(cllife fuzz --fr) COMP_CWORD=2; _cllife cllife; echo "completes ${COMPREPLY[*]}"
    COMP_WORDS=(cllife li) COMP_CWORD=1; _cllife cllife; echo "completes ${COMPREPLY[*]}")");
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_THAT(result.output, HasSubstr("completes --fresh\ncompletes litmus\n"));
}

TEST(Install, GivesAManPageAndCompletionThatKnowEveryCommandAndOption) {
  const auto result = Scratch().shell(install + R"sh(source prefix/share/bash-completion/completions/cllife
    completes() { COMP_WORDS=(cllife "$@") COMP_CWORD=$#; _cllife cllife; echo " ${COMPREPLY[*]} "; }
    for command in $(cllife --help | awk '/^$/ {on = 0} on {print $1} /^Subcommands/ {on = 1}'); do
      [[ $(completes "") == *" $command "* ]] || echo "completion lacks $command"
      page=$(sed 's/\\-/-/g' prefix/share/man/man1/cllife.1 | awk -v name=$command '/^\.S[SH]/ {on = $3 == name} on')
      for option in $(cllife $command --help | cut -c-30 | grep '^  -' | grep -o -e '--[a-z][a-z-]*'); do
        [[ $(completes $command -) == *" $option "* ]] || echo "completion lacks $command $option"
        [[ $option == --help || $page == *"$option"* ]] || echo "the man page lacks $command $option"
        echo "checked $command $option"
      done
    done
    completes export a.life --as "")sh");
  EXPECT_THAT(result.output, testing::AllOf(HasSubstr("checked export --as"), HasSubstr("checked fuzz --driver"),
                                            HasSubstr(" c cts "), Not(HasSubstr("lacks"))));
}

TEST(Install, ExportsTheModelAndTheOracle) {
  const Scratch scratch;
  scratch.file("CMakeLists.txt", R"(cmake_minimum_required(VERSION 4.4)
project(user CXX)
find_package(cllife 0.1 REQUIRED)
add_executable(user main.cpp)
target_link_libraries(user cllife::oracle))");
  scratch.file("main.cpp", R"(#include "model/text.hpp"
#include "oracle/allowed.hpp"
int main() {
  const cllife::Machine plan = admit(cllife::parse_program("c = context; on_destroy c"));
  return cllife::Outcomes(plan, cllife::latest_version).consistent() == true ? 42 : 1;
})");
  const std::string flags =
      std::string_view(CLLIFE_SANITIZE).empty() ? "" : " -DCMAKE_CXX_FLAGS=-fsanitize=" CLLIFE_SANITIZE;
  const auto result = scratch.shell(install + "cmake -G Ninja -B b -DCMAKE_PREFIX_PATH=$PWD/prefix" + flags +
                                    " && cmake --build b && b/user");
  EXPECT_EQ(result.status, 42) << result.output;
}

}  // namespace
}  // namespace cllife
