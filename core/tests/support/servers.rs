//! Real servers on loopback, which end with their values or with the tests.

use super::{MB, settings, wait_until};
use larder::{Settings, Store};
use redis::Value;
use socket2::{Domain, Socket, Type};
use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU16, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

/// One host's store. Those with the same `name` share their data through the servers at `url`.
pub fn host(url: &str, name: &str) -> Store {
    Store::temporary(&host_settings(url, name)).unwrap()
}

pub fn host_settings(url: &str, name: &str) -> Settings {
    Settings { store: Some(name.into()), remote: Some(url.parse().unwrap()), ..settings(16 * MB) }
}

/// With `TEST_REMOTE` set to `redis`, `cluster` or `memcached`, gives `settings` a name of their own
/// on such servers, so that any test runs against them. They last until the tests end.
pub fn as_configured(settings: Settings) -> Settings {
    static URL: OnceLock<Option<String>> = OnceLock::new();
    let start = |kind: String| match kind.as_str() {
        "redis" => Box::leak(Box::new(Server::redis())).url(),
        "cluster" => Box::leak(Box::new(Cluster::start(0))).url(),
        "memcached" => Box::leak(Box::new(Server::memcached())).url(),
        _ => panic!("TEST_REMOTE cannot be {kind}"),
    };
    let Some(url) = URL.get_or_init(|| std::env::var("TEST_REMOTE").ok().map(start)) else {
        return settings;
    };
    Settings {
        store: Some(format!("test-{:x}", getrandom::u64().unwrap())),
        remote: url.parse().ok(),
        ..settings
    }
}

/// A port that refuses connections unless a server listens on it, and that nobody else is given.
pub struct Port {
    pub number: u16,
    _holders: Vec<Socket>,
}

impl Port {
    /// It is held on IPv6's loopback too, where `localhost` may lead.
    pub fn hold() -> Self {
        let bind = |address: SocketAddr| {
            let holder = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
            holder
                .bind(&address.into())
                .and_then(|()| holder.set_reuse_address(true))
                .map(|()| holder)
        };
        let first = bind(([127, 0, 0, 1], 0).into()).unwrap();
        let number = first.local_addr().unwrap().as_socket().unwrap().port();
        match bind((std::net::Ipv6Addr::LOCALHOST, number).into()) {
            Err(cause) if cause.kind() == std::io::ErrorKind::AddrInUse => Self::hold(),
            second => Self { number, _holders: second.into_iter().chain([first]).collect() },
        }
    }
}

pub struct Server {
    pub port: u16,
    command: Vec<String>,
    process: Option<Child>,
    ports: Vec<Port>,
    directory: tempfile::TempDir,
}

/// `REDIS_SERVER` may name Valkey's.
fn redis_program() -> String {
    std::env::var("REDIS_SERVER").unwrap_or_else(|_| "redis-server".into())
}

/// The kernel kills a server when the thread that started it ends, so one thread starts them all.
fn spawn(command: Command) -> Child {
    type Order = (Command, mpsc::Sender<Child>);
    static STARTER: std::sync::LazyLock<mpsc::Sender<Order>> = std::sync::LazyLock::new(|| {
        let (sender, orders) = mpsc::channel::<Order>();
        std::thread::spawn(move || {
            for (mut command, reply) in orders {
                reply.send(command.spawn().unwrap()).unwrap();
            }
        });
        sender
    });
    let (reply, child) = mpsc::channel();
    STARTER.send((command, reply)).unwrap();
    child.recv().unwrap()
}

impl Server {
    pub fn redis() -> Self {
        Self::redis_with(&[])
    }

    /// Among the `arguments`, `PORT` stands for the server's port, and `SPARE` for another.
    pub fn redis_with(arguments: &[&str]) -> Self {
        let usual = "server.conf --bind 127.0.0.1 --port PORT --repl-diskless-sync-delay 0";
        Self::start(
            &redis_program(),
            "save \"\"",
            &[&Vec::from_iter(usual.split(' ')), arguments].concat(),
        )
    }

    pub fn memcached() -> Self {
        Self::memcached_with("")
    }

    /// With `-Y server.conf`, it wants a password.
    pub fn memcached_with(options: &str) -> Self {
        let arguments = "-l 127.0.0.1 -p PORT -U 0 -t 1 -m 512 -I 32m -u nobody";
        // Changing its user would spare it the signal that ends it with the tests.
        let user = nix::unistd::User::from_uid(nix::unistd::geteuid()).unwrap().unwrap().name;
        let arguments = format!("{} {options}", arguments.replace("nobody", &user));
        Self::start("memcached", "ann:hunter2\n", &Vec::from_iter(arguments.split_whitespace()))
    }

    fn start(program: &str, configuration: &str, arguments: &[&str]) -> Self {
        let (ports, directory) = (vec![Port::hold(), Port::hold()], tempfile::tempdir().unwrap());
        std::fs::write(directory.path().join("server.conf"), configuration).unwrap();
        let word = |word: &&str| match *word {
            "PORT" => ports[0].number.to_string(),
            "SPARE" => ports[1].number.to_string(),
            word => word.into(),
        };
        let command = [program].iter().chain(arguments).map(word).collect();
        let mut server = Self { port: ports[0].number, command, process: None, ports, directory };
        server.restart();
        server
    }

    pub fn directory(&self) -> &std::path::Path {
        self.directory.path()
    }

    pub fn spare_port(&self) -> u16 {
        self.ports[1].number
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn url(&self) -> String {
        let scheme = if self.command[0] == "memcached" { "memcached" } else { "redis" };
        format!("{scheme}://{}", self.address())
    }

    /// Kills it if it runs, and starts it again with no data.
    pub fn restart(&mut self) {
        self.kill();
        let log = self.directory.path().join("log");
        let mut command = Command::new("setpriv");
        command.args(["--pdeathsig", "KILL"]).args(&self.command).current_dir(&self.directory);
        command.stdin(Stdio::null()).stdout(std::fs::File::create(&log).unwrap());
        let process = self.process.insert(spawn(command));
        wait_until("the server listens", || {
            let has_ended = process.try_wait().unwrap().is_some();
            assert!(!has_ended, "{:?}: {}", self.command, std::fs::read_to_string(&log).unwrap());
            pause();
            TcpStream::connect(("127.0.0.1", self.port)).is_ok()
        });
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    pub fn stop(&self) {
        self.signal(nix::sys::signal::SIGSTOP);
        let stopped = Some(nix::sys::wait::WaitPidFlag::WUNTRACED);
        nix::sys::wait::waitpid(self.pid(), stopped).unwrap();
    }

    pub fn resume(&self) {
        self.signal(nix::sys::signal::SIGCONT);
    }

    pub fn pid(&self) -> nix::unistd::Pid {
        nix::unistd::Pid::from_raw(self.process.as_ref().unwrap().id() as i32)
    }

    fn signal(&self, signal: nix::sys::signal::Signal) {
        nix::sys::signal::kill(self.pid(), signal).unwrap();
    }

    pub fn connection(&self) -> redis::Connection {
        redis::Client::open(self.url()).unwrap().get_connection().unwrap()
    }

    pub fn call(&self, words: &[&str]) -> Value {
        redis::cmd(words[0]).arg(&words[1..]).query(&mut self.connection()).unwrap()
    }

    pub fn text(&self, words: &[&str]) -> String {
        redis::from_redis_value(self.call(words)).unwrap()
    }

    /// How often it has run `command`.
    pub fn calls(&self, command: &str) -> u64 {
        let (statistics, label) =
            (self.text(&["INFO", "commandstats"]), format!("cmdstat_{command}:calls="));
        statistics
            .split_once(&label)
            .map_or(0, |(_, rest)| rest.split(',').next().unwrap().parse().unwrap())
    }

    /// Waits until the reply to `words` holds `expected`.
    pub fn wait_for(&self, words: &[&str], expected: &str) {
        wait_until(&format!("{words:?} says {expected}"), || {
            pause();
            format!("{:?}", self.call(words)).contains(expected)
        });
    }
}

fn pause() {
    std::thread::sleep(Duration::from_millis(10));
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

fn addresses(servers: &[Server]) -> String {
    servers.iter().map(Server::address).collect::<Vec<_>>().join(",")
}

/// Three primaries, and a replica for each of the first few.
pub struct Cluster {
    pub primaries: Vec<Server>,
    pub replicas: Vec<Server>,
}

impl Cluster {
    fn node() -> Server {
        let options = "--cluster-enabled yes --cluster-port SPARE --cluster-node-timeout 5000 \
                       --repl-ping-replica-period 1";
        Server::redis_with(&Vec::from_iter(options.split_whitespace()))
    }

    fn introduce(node: &Server, other: &Server) {
        let ports = [other.port, other.spare_port()].map(|port| port.to_string());
        node.call(&["CLUSTER", "MEET", "127.0.0.1", &ports[0], &ports[1]]);
    }

    /// A further primary, with no slots.
    pub fn newcomer(&self) -> Server {
        let node = Self::node();
        self.primaries.iter().for_each(|other| Self::introduce(&node, other));
        node.wait_for(&["CLUSTER", "INFO"], "cluster_state:ok");
        let id = node.text(&["CLUSTER", "MYID"]);
        self.primaries.iter().for_each(|other| other.wait_for(&["CLUSTER", "NODES"], &id));
        node
    }

    pub fn start(replicas: usize) -> Self {
        let node = |_| Self::node();
        let cluster = Self {
            primaries: (0..3).map(node).collect(),
            replicas: (0..replicas).map(node).collect(),
        };
        let nodes: Vec<_> = cluster.primaries.iter().chain(&cluster.replicas).collect();
        let ranges = [["0", "5460"], ["5461", "10922"], ["10923", "16383"]];
        for (place, (primary, [first, last])) in cluster.primaries.iter().zip(ranges).enumerate() {
            primary.call(&["CLUSTER", "SET-CONFIG-EPOCH", &(place + 1).to_string()]);
            primary.call(&["CLUSTER", "ADDSLOTSRANGE", first, last]);
        }
        for (place, node) in nodes.iter().enumerate() {
            nodes[..place].iter().for_each(|other| Self::introduce(node, other));
        }
        nodes.iter().for_each(|node| node.wait_for(&["CLUSTER", "INFO"], "cluster_state:ok"));
        for (replica, primary) in cluster.replicas.iter().zip(&cluster.primaries) {
            replica.call(&["CLUSTER", "REPLICATE", &primary.text(&["CLUSTER", "MYID"])]);
            replica.wait_for(&["INFO", "replication"], "master_link_status:up");
            for node in &nodes {
                node.wait_for(
                    &["CLUSTER", "NODES"],
                    &format!("slave {}", primary.text(&["CLUSTER", "MYID"])),
                );
            }
        }
        cluster
    }

    pub fn url(&self) -> String {
        format!("redis+cluster://{}", addresses(&self.primaries))
    }
}

/// A primary called `main`, its replica, and one sentinel.
pub struct Sentinels {
    pub primary: Server,
    pub replica: Server,
    pub sentinel: Server,
}

impl Sentinels {
    pub fn start() -> Self {
        let primary = Server::redis();
        let replica = Server::redis_with(&["--replicaof", "127.0.0.1", &primary.port.to_string()]);
        replica.wait_for(&["INFO", "replication"], "master_link_status:up");
        let configuration = format!(
            "sentinel monitor main 127.0.0.1 {} 1\nsentinel down-after-milliseconds main 60000\n",
            primary.port
        );
        let arguments = ["server.conf", "--sentinel", "--bind", "127.0.0.1", "--port", "PORT"];
        let sentinel = Server::start(&redis_program(), &configuration, &arguments);
        sentinel.wait_for(&["SENTINEL", "REPLICAS", "main"], "\"ok\"");
        Self { primary, replica, sentinel }
    }

    pub fn url(&self) -> String {
        format!("redis+sentinel://{}/main", self.sentinel.address())
    }
}

/// A network that can be cut: nothing passes then, and nobody is told.
pub struct Proxy {
    pub port: u16,
    state: Arc<ProxyState>,
}

#[derive(Default)]
struct ProxyState {
    is_cut: AtomicBool,
    is_closed: AtomicBool,
    target: AtomicU16,
}

impl Proxy {
    pub fn to(port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { port: listener.local_addr().unwrap().port(), state: Arc::default() };
        proxy.lead_to(port);
        let state = Arc::clone(&proxy.state);
        std::thread::spawn(move || {
            for client in
                listener.incoming().flatten().take_while(|_| !state.is_closed.load(SeqCst))
            {
                let port = state.target.load(SeqCst);
                let Ok(server) = TcpStream::connect(("127.0.0.1", port)) else { continue };
                let (client, server) = (Arc::new(client), Arc::new(server));
                for (from, to) in [(client.clone(), server.clone()), (server, client)] {
                    let state = Arc::clone(&state);
                    std::thread::spawn(move || state.relay(&from, &to));
                }
            }
        });
        proxy
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// Connections that are open stay as they are.
    pub fn lead_to(&self, port: u16) {
        self.state.target.store(port, SeqCst);
    }

    pub fn cut(&self) {
        self.state.is_cut.store(true, SeqCst);
    }

    /// What was held back arrives late, as it would after retransmission.
    pub fn heal(&self) {
        self.state.is_cut.store(false, SeqCst);
    }
}

impl ProxyState {
    fn relay(&self, mut from: &TcpStream, mut to: &TcpStream) {
        let (mut bytes, _) = ([0; 16 << 10], to.set_nodelay(true));
        loop {
            let len = from.read(&mut bytes).unwrap_or(0);
            while self.is_cut.load(SeqCst) {
                pause();
            }
            if len == 0 || to.write_all(&bytes[..len]).is_err() {
                let _ = to.shutdown(Shutdown::Both);
                return;
            }
        }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.state.is_closed.store(true, SeqCst);
        self.heal();
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}
