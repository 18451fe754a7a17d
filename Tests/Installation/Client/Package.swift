// swift-tools-version: 6.2
import PackageDescription

let package: Package = Package(
    name: "Client",
    dependencies: [
        .package(name: "CoKit", path: "../../..")
    ],
    targets: [.executableTarget(name: "core-client", dependencies: [.product(name: "CoCore", package: "CoKit")])]
)

// SwiftPM looks for the system libraries of every target, so the package has this one only when it is wanted.
if Context.environment["FULL_CLIENT"] != nil {
    let products = ["CCoCore", "CoKitLinux", "SwiftCoroutine"].map {
        Target.Dependency.product(name: $0, package: "CoKit")
    }
    package.targets.append(.executableTarget(name: "full-client", dependencies: products))
}
