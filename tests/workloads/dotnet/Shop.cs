// An ASP.NET server whose handler works three parts to one. It prints its address, and ends with its input.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using Microsoft.AspNetCore.Builder;
using Microsoft.Extensions.Logging;

static class Shop {
  [MethodImpl(MethodImplOptions.AggressiveInlining)]
  static long Mix(long seed, int rounds) {
    for (int step = 0; step < rounds; ++step) seed = (seed ^ seed >> 29) * 6364136223846793005 + step;
    return seed;
  }

  [MethodImpl(MethodImplOptions.NoInlining)]
  static long Rank(long seed) => Mix(seed, 150_000);

  [MethodImpl(MethodImplOptions.NoInlining)]
  static long Total(long seed) => Mix(seed, 50_000);

  [MethodImpl(MethodImplOptions.NoInlining)]
  static string Basket() => Total(Rank(Environment.TickCount)).ToString();

  static void Main() {
    var builder = WebApplication.CreateSlimBuilder();
    builder.Logging.ClearProviders();
    var app = builder.Build();
    app.Urls.Add("http://127.0.0.1:0");
    app.MapGet("/", Basket);
    app.StartAsync().Wait();
    Console.WriteLine(app.Urls.First());
    Console.ReadLine();
  }
}
