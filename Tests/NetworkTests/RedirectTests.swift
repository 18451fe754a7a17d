import CoKitLinux
import Foundation
import TestSupport
import Testing

@Suite struct RedirectTests {
    @Test func listsEachRedirectAndWhetherItIsPermanent() async throws {
        let statuses = [301, 308, 302, 303, 307]
        try await withServer { request in
            let step = Int(request.target.dropFirst())!
            if step == statuses.count { return try request.reply(text: "end") }
            try request.reply(statuses[step], ["Location: \(step + 1)", "X-Old: 1"], text: "moved")
        } body: { server, client throws in
            let response = try client.co_send(HTTPRequest(server.url("/0"), maximumSize: 3, maximumRedirects: 5))
                .await()
            #expect(response.text == "end" && response.url == server.url("/5") && response.headers["X-Old"] == nil)
            #expect(response.redirects.map(\.status) == statuses)
            #expect(response.redirects.map(\.isPermanent) == [true, true, false, false, false])
            #expect(response.redirects.map(\.source) == (0...4).map { server.url("/\($0)") })
            #expect(response.redirects.map(\.destination) == (1...5).map { server.url("/\($0)") })
            #expect(server.connections.value == 1)

            let error = try failure(of: client.co_send(HTTPRequest(server.url("/0"), maximumRedirects: 4)))
            #expect(error.kind == .tooManyRedirects && error.url == server.url("/0"))
            #expect(error.reason == "too many redirects: the limit is 4 (redirected to \(server.url("/4")))")

            let unfollowed = try client.co_send(HTTPRequest(server.url("/0"), maximumRedirects: 0)).await()
            #expect(unfollowed.status == 301 && unfollowed.text == "moved")
        }
    }

    @Test(arguments: [
        (301, "POST", "GET"), (302, "POST", "GET"), (303, "PUT", "GET"), (301, "PUT", "PUT"), (307, "POST", "POST"),
        (308, "POST", "POST"),
    ])
    func methodChangesAsInBrowsers(status: Int, first: String, second: String) async throws {
        try await withServer { request in
            try request.reply(request.target == "/" ? status : 200, ["Location: /next"])
        } body: { server, client throws in
            let headers: HTTPHeaders = ["Content-Type": "text/plain"]
            _ = try client.co_send(HTTPRequest(server.url(), method: first, headers: headers, body: Data([65]))).await()
            let last = server.requests.value[1]
            #expect(last.method == second && last.text == (second == "GET" ? "" : "A"))
            #expect(last.headers["Content-Type"] == (second == "GET" ? nil : "text/plain"))
        }
    }

    @Test(arguments: [
        ("../c?x=1#part", "/c?x=1"), ("?q", "/a/b?q"), ("/a b/%20?u=[1]|%2F", "/a%20b/%20?u=[1]|%2F"),
        ("/café", "/caf%C3%A9"), ("/100%", "/100%"), ("/new?a=5%&b=x%20y", "/new?a=5%&b=x%20y"),
        ("/s?q=a b", "/s?q=a%20b"),
    ])
    func locationIsReadAsServersWriteIt(location: String, target: String) async throws {
        try await withServer { request in
            try request.reply(request.target == "/a/b?old" ? 302 : 200, ["Location: \(location)"], text: request.target)
        } body: { server, client throws in
            #expect(try client.co_get(server.url("/a/b?old")).await().text == target)
        }
    }

    @Test func locationKeepsItsBytesFromStepToStep() async throws {
        try await withServer { request in
            if request.target.hasSuffix("y") { return try request.reply(text: request.target) }
            let location =
                request.target == "/" ? Array("/5%/caf".utf8) + [0xE9, 0x2F] : Array("end?a=5%&b=x%20y".utf8)
            try request.connection.write(Array("HTTP/1.1 302\r\nLocation: ".utf8) + location)
            try request.connection.write("\r\nContent-Length: 0\r\n\r\n")
        } body: { server, client throws in
            let response = try client.co_get(server.url()).await()
            #expect(response.text == "/5%/caf%E9/end?a=5%&b=x%20y")
            #expect(response.url == server.url("/5%25/caf%E9/end?a=5%25&b=x%20y"))
        }
    }

    @Test(arguments: [
        ("http://", "bWU6cEB3"), ("//", "bWU6cEB3"), ("HTTP://", "bWU6cEB3"), ("http://you:pw@", "eW91OnB3"),
    ])
    func credentialsInTheURLFollowAnAbsoluteRedirectHome(prefix: String, expected: String) async throws {
        try await withServer { request in
            let location = "Location: \(prefix)\(request.connection.localAddress)/next"
            try request.reply(request.target == "/" ? 302 : 200, [location])
        } body: { server, client throws in
            _ = try client.co_get(URL(string: "http://me:p%40w@\(server.address)/")!).await()
            #expect(
                server.requests.value.map { $0.headers["Authorization"] } == ["Basic bWU6cEB3", "Basic \(expected)"])
        }
    }

    @Test func cookiesLastForOneRequestThatAsksForThem() async throws {
        try await inCoroutine {
            try TestServer.run(host: "127.0.0.2", { try $0.reply(text: $0.headers["Cookie"] ?? "none") }) { other in
                try TestServer.run { request in
                    if request.headers["Cookie"]?.contains("seen=1") == true {
                        return try request.reply(302, ["Location: \(other.url())"])
                    }
                    try request.reply(302, ["Location: /", "Set-Cookie: seen=1", "Set-Cookie: far=1; Path=/far"])
                } body: { server throws in
                    var request = HTTPRequest(server.url(), headers: ["Cookie": "own=1"])
                    request.keepsCookies = true
                    let client = HTTPClient()
                    for _ in 1...2 { #expect(try client.co_send(request).await().text == "none") }
                    let seen = server.requests.value.map { $0.headers["Cookie"] }
                    #expect(seen == ["own=1", "seen=1; own=1", "own=1", "seen=1; own=1"])
                    #expect(try failure(of: client.co_get(server.url())).kind == .tooManyRedirects)
                }
            }
        }
    }

    @Test(arguments: ["127.0.0.1", "127.0.0.2"] + (hasIPv6 ? ["::1"] : []), ["http:", ""])
    func credentialsStayWithTheirOrigin(otherHost: String, scheme: String) async throws {
        try await inCoroutine {
            try TestServer.run(host: otherHost, { try $0.reply() }) { other in
                try TestServer.run { request in
                    let location = request.target == "/" ? "/same" : "\(scheme)//\(other.address)/"
                    try request.reply(302, ["Location: \(location)"])
                } body: { first in
                    let secrets = ["Authorization", "Cookie", "X-API-Key"]
                    var headers: HTTPHeaders = ["If-None-Match": "tag"]
                    for name in secrets { headers[name] = "secret" }
                    let client = HTTPClient(userAgent: "tester")
                    _ = try client.co_get(first.url(), headers: headers).await()
                    _ = try client.co_get(URL(string: "http://me:pw@\(first.address)/")!).await()

                    let home = first.requests.value
                    #expect(secrets.allSatisfy { home[1].headers[$0] == "secret" })
                    #expect(home[3].headers["Authorization"] == "Basic bWU6cHc=")
                    let away = other.requests.value
                    #expect(
                        away.count == 2 && away.allSatisfy { seen in secrets.allSatisfy { seen.headers[$0] == nil } })
                    #expect(away[0].headers["If-None-Match"] == "tag" && away[0].headers["User-Agent"] == "tester")
                }
            }
        }
    }

    @Test(arguments: ["file://\(#filePath)", "ftp://127.0.0.99/", "data:,x", "http://"])
    func goesOnlyToHTTPAndHTTPS(location: String) async throws {
        try await withServer { request in
            try request.reply(302, ["Location: \(location)"])
        } body: { server, client throws in
            let error = try failure(of: client.co_get(server.url()))
            #expect(error.kind == .badRedirect && error.reason.contains(location))
        }
    }

    @Test func endlessBodyDoesNotHoldUpARedirect() async throws {
        try await withServer { request in
            try request.target == "/" ? request.sendEndlessBody(302, ["Location: /end"]) : request.reply(text: "end")
        } body: { server, client throws in
            #expect(try client.co_get(server.url()).await().text == "end")
        }
    }
}
