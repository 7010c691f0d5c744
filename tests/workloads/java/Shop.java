import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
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
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Random;

/** An HTTP server on loopback. Prints its port, and ends after a line of input. */
public class Shop extends SimpleChannelInboundHandler<HttpRequest> {
  // Enough for a request to dwarf the client's work. JFR's sampler misses time in which the client has its CPU.
  final int[] prices = new Random(1).ints(2_000, 1, 10_000).toArray();

  int[] rank() {
    int[] ranked = prices.clone();
    for (int next = 1; next < ranked.length; ++next) {
      int price = ranked[next], place = next;
      for (; place > 0 && ranked[place - 1] > price; --place) ranked[place] = ranked[place - 1];
      ranked[place] = price;
    }
    return ranked;
  }

  long total(int[] ranked) {
    long total = 1;
    for (int discount = 1; discount < 30; ++discount) {
      for (int price : ranked) total = (total * 31 + price / discount) % 1_000_003;
    }
    return total;
  }

  String describe(int[] ranked, long total) {
    var text = new StringBuilder();
    for (int price : ranked) text.append("item at ").append(price).append(" of ").append(total).append('\n');
    return text.substring(0, 1_000);
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, HttpRequest request) {
    int[] ranked = rank();
    var body = Unpooled.wrappedBuffer(describe(ranked, total(ranked)).getBytes());
    var response = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK, body);
    HttpUtil.setContentLength(response, body.readableBytes());
    context.writeAndFlush(response);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    context.close();
  }

  public static void main(String[] arguments) throws Exception {
    var server = new ServerBootstrap()
        .group(new NioEventLoopGroup(1))
        .channel(NioServerSocketChannel.class)
        .childHandler(new ChannelInitializer<Channel>() {
          @Override
          protected void initChannel(Channel channel) {
            channel.pipeline().addLast(new HttpServerCodec(), new Shop());
          }
        })
        .bind(InetAddress.getLoopbackAddress(), 0)
        .sync();
    System.out.println(((InetSocketAddress) server.channel().localAddress()).getPort());
    System.in.read();
    System.exit(0);
  }
}
