# shellcheck shell=bash
# Sourced from the checkout's root. A sanitizer rebuilds everything, and `swift build --build-tests` builds every test
# target, so these builds use the real manifest less the tests named below and what only they need.

slim=$PWD/.build/sanitized

# Builds under the sanitizer $1 with the further arguments, and sets `programs` to the folder of what was built.
build_sanitized() {
    local sanitizer=$1
    shift
    mkdir -p "$slim"
    ln -sfn "$PWD/Sources" "$PWD/Tests" "$PWD/Examples" "$slim"
    { cat Package.swift - <<<"let sanitizer: String = \"$sanitizer\"" && cat; } >"$slim/Package.swift" <<'SWIFT'

// Of the examples' package, only the server, whose test is the one that signals a program on a pool.
package.targets += [
    .executableTarget(name: "hello-server", dependencies: ["CoKitLinux"], path: "Examples/hello-server"),
    .testTarget(
        name: "ExampleTests", dependencies: ["CoKitLinux"], path: "Examples/ExampleTests",
        exclude: ["JobQueueTests.swift", "PostgresWorkersTests.swift", "SmallExampleTests.swift"]),
]

@MainActor func closure(of name: String) -> [String] {
    let needs: [Target.Dependency] = package.targets.first { $0.name == name }?.dependencies ?? []
    return needs.reduce([name]) { names, need in
        if case .byNameItem(let other, _) = need { names + closure(of: other) } else { names }
    }
}
let leftOut: [String] = ["FeedFetcherTests", "feedfetcher", "SwiftCoroutineTests", "soak"]
    + (sanitizer == "thread" ? ["CoTestingTests", "race-gallery"] : [])  // the gallery races on purpose
let kept: [String] = package.targets.filter { [.test, .executable].contains($0.type) && !leftOut.contains($0.name) }
    .map(\.name).flatMap(closure)
package.targets = package.targets.filter { kept.contains($0.name) }
package.products = []
SWIFT
    # The native build system makes one program of all the tests, which `sanitize` runs itself. The linker warns of some
    # hundreds of ASan's own symbols.
    swift build --build-system native --package-path "$slim" --scratch-path "$slim/$sanitizer" \
        --sanitize="$sanitizer" "$@" 2>&1 |
        sed '/Cannot export local symbol/d'
    # shellcheck disable=SC2034 # the result
    programs=$slim/$sanitizer/debug
}
