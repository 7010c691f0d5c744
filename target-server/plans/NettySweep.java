import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

/** The server of netty.toml. Its arguments are HOST, PORT, event-loops or worker-pool, and their number. */
@ChannelHandler.Sharable
public class NettySweep extends SimpleChannelInboundHandler<HttpRequest> {
  private static final int SPIN_STEPS = 20_000;
  private static final long BLOCK_NANOS = 5_000_000;

  private final NioEventLoopGroup loops;
  private final ThreadPoolExecutor pool; // null when the loops do the work
  private final LongAdder requests = new LongAdder();
  private final LongAdder busyNanos = new LongAdder();

  NettySweep(boolean pooled, int threads) {
    loops = new NioEventLoopGroup(pooled ? 1 : threads);
    pool = pooled ? (ThreadPoolExecutor) Executors.newFixedThreadPool(threads) : null;
  }

  private static long spin(long state) {
    for (int step = 0; step < SPIN_STEPS; ++step) {
      state ^= state << 13;
      state ^= state >>> 7;
      state ^= state << 17;
    }
    return state;
  }

  private static long block(long start) {
    for (long left = BLOCK_NANOS; left > 0; left = start + BLOCK_NANOS - System.nanoTime()) {
      LockSupport.parkNanos(left);
    }
    return 0;
  }

  private void work(ChannelHandlerContext context) {
    long start = System.nanoTime();
    long result = pool == null ? spin(start) : block(start);
    busyNanos.add(System.nanoTime() - start);
    requests.increment();
    answer(context, Long.toString(result));
  }

  private static void answer(ChannelHandlerContext context, String text) {
    var body = Unpooled.wrappedBuffer(text.getBytes());
    var response = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK, body);
    HttpUtil.setContentLength(response, body.readableBytes());
    context.writeAndFlush(response);
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, HttpRequest request) {
    if (request.uri().equals("/stats")) {
      int threads = pool == null ? loops.executorCount() : pool.getMaximumPoolSize();
      answer(context, "{\"requests\": " + requests + ", \"threads\": " + threads
          + ", \"busy_seconds\": " + busyNanos.sum() / 1e9 + "}");
    } else if (pool == null) {
      work(context);
    } else {
      // A request that still waits when its client has left would hold up the next load.
      pool.execute(() -> {
        if (context.channel().isActive()) work(context);
      });
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    context.close();
  }

  public static void main(String[] arguments) throws InterruptedException {
    var handler = new NettySweep(arguments[2].equals("worker-pool"), Integer.parseInt(arguments[3]));
    new ServerBootstrap()
        .group(handler.loops)
        .channel(NioServerSocketChannel.class)
        .childHandler(new ChannelInitializer<Channel>() {
          @Override
          protected void initChannel(Channel channel) {
            channel.pipeline().addLast(new HttpServerCodec(), handler);
          }
        })
        .bind(arguments[0], Integer.parseInt(arguments[1]))
        .sync()
        .channel()
        .closeFuture()
        .sync();
  }
}
