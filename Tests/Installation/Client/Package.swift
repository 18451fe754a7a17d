// swift-tools-version: 6.2
import PackageDescription

let package: Package = Package(
    name: "Client",
    dependencies: [
        .package(name: "CoKit", path: "../../..")
    ],
    targets: [
        .executableTarget(name: "core-client", dependencies: [.product(name: "CoCore", package: "CoKit")]),
        .executableTarget(
            name: "full-client",
            dependencies: [
                .product(name: "CCoCore", package: "CoKit"),
                .product(name: "CoKitLinux", package: "CoKit"),
                .product(name: "CoNonblocking", package: "CoKit"),
                .product(name: "CoTLS", package: "CoKit"),
                .product(name: "SwiftCoroutine", package: "CoKit"),
            ]),
        .testTarget(name: "RaceTests", dependencies: [.product(name: "CoTesting", package: "CoKit")]),
    ]
)
