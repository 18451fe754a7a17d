// swift-tools-version: 6.2
// The small examples, which use CoKit as any program does. feedfetcher is a product of the root package.
import PackageDescription

func example(_ name: String, using product: String, and others: [Target.Dependency] = []) -> Target {
    .executableTarget(name: name, dependencies: [.product(name: product, package: "CoKit")] + others, path: name)
}

let package: Package = Package(
    name: "Examples",
    dependencies: [.package(name: "CoKit", path: "..")],
    targets: [
        example("async-parser", using: "CoKitLinux", and: ["LibXML2"]),
        example("beyond-async-await", using: "CoCore"),
        example("counter-actor", using: "CoCore"),
        example("hello-server", using: "CoKitLinux"),
        example("job-queue", using: "CoKitLinux"),
        example("message-generator", using: "CoCore"),
        example("operations-in-order", using: "CoKitLinux"),
        example("ordered-steps", using: "CoCore"),
        example("postgres-workers", using: "CoNonblocking", and: ["LibPQ"]),
        .systemLibrary(name: "LibPQ", path: "LibPQ"),
        .systemLibrary(name: "LibXML2", path: "LibXML2", pkgConfig: "libxml-2.0"),
        // Its folder TestSupport is a link to the root package's, which is no product.
        .testTarget(
            name: "ExampleTests", dependencies: [.product(name: "CoKitLinux", package: "CoKit")], path: "ExampleTests"),
    ]
)
