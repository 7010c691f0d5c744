import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** An echo server on loopback that works a little for each message. Prints its port. */
public class NettyServer {
  static int sink;

  static void crunch(int seed) {
    for (int step = 0; step < 200000; ++step) seed = seed * 31 + step;
    sink = seed;
  }

  @ChannelHandler.Sharable
  static class Echo extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      crunch(((ByteBuf) message).readableBytes());
      context.writeAndFlush(message);
    }
  }

  public static void main(String[] arguments) throws Exception {
    var server = new ServerBootstrap()
        .group(new NioEventLoopGroup(1))
        .channel(NioServerSocketChannel.class)
        .childHandler(new Echo())
        .bind(InetAddress.getLoopbackAddress(), 0)
        .sync();
    System.out.println(((InetSocketAddress) server.channel().localAddress()).getPort());
    System.in.read();
    System.exit(0);
  }
}
