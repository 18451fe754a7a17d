// swift-tools-version: 6.2
// CoKit's side of the benchmarks. It is a package of its own, so it sees only what a user's program sees.
import PackageDescription

/// The program of one area. Its folder also holds the area's table and, where it has one, its Go peer.
func area(_ name: String, using products: [String], and others: [Target.Dependency] = [], hasGoPeer: Bool = true)
    -> Target
{
    .executableTarget(
        name: "\(name)-bench",
        dependencies: ["BenchKit"] + others + products.map { .product(name: $0, package: "CoKit") },
        path: "\(name)-bench", exclude: hasGoPeer ? ["rows.py", "go"] : ["rows.py"])
}

let package: Package = Package(
    name: "Benchmarks",
    dependencies: [.package(name: "CoKit", path: "..")],
    targets: [
        .target(name: "BenchKit", dependencies: [.product(name: "CoCore", package: "CoKit")], path: "BenchKit"),
        .systemLibrary(name: "ClientLibraries", path: "ClientLibraries"),
        area("core", using: ["CoCore"]),
        area("dropin", using: ["SwiftCoroutine"], hasGoPeer: false),
        area("everyday", using: ["CoKitLinux"]),
        area("exploring", using: ["CoTesting"], hasGoPeer: false),
        area("load", using: ["CoCore"]),
        area("nonblocking", using: ["CoNonblocking"], and: ["ClientLibraries"]),
        area("streams", using: ["CoKitLinux", "CoTLS"]),
    ]
)
