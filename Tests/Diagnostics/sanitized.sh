# shellcheck shell=bash
# Sourced from the checkout's root. A sanitizer rebuilds everything, and `swift build --build-tests` builds every test
# target, so these builds use the real manifest with only the core's and CoKitLinux's targets left in.

slim=$PWD/.build/sanitized

# Builds under the sanitizer $1 with the further arguments, and sets `programs` to the folder of what was built.
build_sanitized() {
    local sanitizer=$1
    shift
    mkdir -p "$slim"
    ln -sfn "$PWD/Sources" "$PWD/Tests" "$PWD/Examples" "$slim"
    cat Package.swift - >"$slim/Package.swift" <<'SWIFT'

@MainActor func closure(of name: String) -> [String] {
    let needs: [Target.Dependency] = package.targets.first { $0.name == name }?.dependencies ?? []
    return needs.reduce([name]) { names, need in
        if case .byNameItem(let other, _) = need { names + closure(of: other) } else { names }
    }
}
let kept: [String] = [
    "CoCoreTests", "core-scenarios", "diagnostics-client", "CoKitLinuxTests", "NetworkTests", "hello-server",
].flatMap(closure)
package.targets = package.targets.filter { kept.contains($0.name) }
package.products = []
SWIFT
    # The linker warns of some hundreds of ASan's own symbols.
    swift build --package-path "$slim" --scratch-path "$slim/$sanitizer" --sanitize="$sanitizer" "$@" 2>&1 |
        sed '/Cannot export local symbol/d'
    # shellcheck disable=SC2034 # the result
    programs=$slim/$sanitizer/debug
}
